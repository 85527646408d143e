# `mortaudit report` fills the templates in reports/ and stages them beside this file.
project:
  type: website
  render: ["*.qmd"]
  resources: [charts, data, assets/style.css]

website:
  search: false  # Quarto's own needs a server; the page of countries has one that works from disk.
