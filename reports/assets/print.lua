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

-- Tables take the page's width, which columns share by the length of their cells.
function Table(tbl)
  local widths, total = {}, 0
  local function widen(rows, most)
    for _, row in ipairs(rows) do
      for position, cell in ipairs(row.cells) do
        local length = math.min(utf8.len(pandoc.utils.stringify(cell.contents)), most)
        widths[position] = math.max(widths[position] or 0, length + 3)
      end
    end
  end
  widen(tbl.head.rows, 12)
  widen(tbl.bodies[1].body, 34)
  for _, width in ipairs(widths) do total = total + width end
  for position, column in ipairs(tbl.colspecs) do column[2] = widths[position] / total end
  return tbl
end

-- Typst would join an option's two hyphens into a dash.
function Str(word)
  return word.text:match("^%-%-%a") and pandoc.Code(word.text) or word
end
