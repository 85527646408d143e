// Pandoc's template for a PDF. print.lua hands each kind of box to its namesake here.
#let blue = rgb("#12436D")
#let panel(edge, ground, body) = block(
  width: 100%, inset: 8pt, fill: rgb(ground), stroke: (left: 3pt + rgb(edge)), breakable: false, body,
)
#let help(body) = panel("#28A197", "#EEF8F7", body)
#let findings(body) = panel("#12436D", "#F1F5F9", body)
#let limits(body) = panel("#F46A25", "#FEF5F0", body)
#let chart(body) = block(width: 100%, breakable: false, body)
#let long(body) = body
#let small(body) = block(text(size: 7.5pt, fill: rgb("#505050"), body))

#set document(title: [$title$], date: none)
#set page(paper: "a4", margin: 1.9cm, numbering: "1 of 1")
#set text(font: "DejaVu Sans", size: 9.5pt, lang: "en", region: "GB")
#set table(stroke: (_, _) => (bottom: 0.4pt + rgb("#BFBFBF")), inset: 4pt)
#show heading: set text(fill: blue, size: 11.5pt)
#show heading: set block(below: 0.8em)
#show link: underline
#show figure.where(kind: table): set block(breakable: true)

#text(size: 16pt, weight: "bold", fill: blue)[$title$]

$body$
