-- Hand each box to the function of its name in print.typ.
function Div(div)
  local blocks = div.content
  blocks:insert(1, pandoc.RawBlock("typst", "#" .. div.classes[1] .. "["))
  blocks:insert(pandoc.RawBlock("typst", "]"))
  return blocks
end

-- A link within the site leads nowhere from a PDF.
function Link(link)
  return link.target:match("^https:") and link or link.content
end

-- Tables take the page's width, with room for the names of their rows.
function Table(tbl)
  local shares = #tbl.colspecs + 1.5
  for position, column in ipairs(tbl.colspecs) do
    column[2] = (position == 1 and 2.5 or 1) / shares
  end
  return tbl
end
