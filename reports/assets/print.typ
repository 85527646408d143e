// The layout of a PDF. print.lua hands each kind of box to its namesake here.
#let blue = rgb("#12436D")
#let panel(edge, ground, body) = block(
  width: 100%, inset: 8pt, fill: rgb(ground), stroke: (left: 3pt + rgb(edge)), breakable: false, body,
)
#let help(body) = panel("#28A197", "#EEF8F7", body)
#let findings(body) = panel("#12436D", "#F1F5F9", body)
#let limits(body) = panel("#F46A25", "#FEF5F0", body)
#let chart(body) = block(width: 100%, breakable: false, body)
#let long(body) = {
  show strong: caption => block(sticky: true, caption)
  body
}
#let small(body) = block(text(size: 7.5pt, fill: rgb("#505050"), body))

#let sheets(title, citation, body) = {
  set document(title: title, author: "The mortaudit developers", date: none)
  set text(font: "DejaVu Sans", size: 9pt, lang: "en", region: "GB")
  let number = context counter(page).display("1 of 1", both: true)
  let footer = small(grid(columns: (1fr, auto), gutter: 1em, [Cite as: #citation], number))
  set page(paper: "a4", margin: (rest: 1.6cm, bottom: 2cm), footer: footer)
  set table(stroke: (_, _) => (bottom: 0.4pt + rgb("#BFBFBF")), inset: (x: 4pt, y: 3pt))
  show table: set text(size: 8pt)
  show heading: set text(fill: blue, size: 11pt)
  show heading: set block(above: 1.2em, below: 0.7em)
  show link: underline
  show figure.where(kind: table): set block(breakable: true)

  text(size: 15pt, weight: "bold", fill: blue, title)
  parbreak()
  body
}
