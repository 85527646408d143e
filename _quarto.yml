# `mortaudit report` fills the templates in reports/ and stages them beside this file.
project:
  type: website
  render: ["*.qmd"]
  resources: [charts, data, assets/style.css, assets/search.js]

website:
  search: false  # Quarto's own needs a server; assets/search.js works from disk.
