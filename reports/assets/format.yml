# How every page is rendered, in the site or alone. Quarto's own theme and scripts are left out:
# some do not run in a page opened from disk.
lang: en-GB
format:
  html:
    theme: none
    minimal: true
    template: assets/template.html
    html-math-method: mathml
    html-table-processing: none
    syntax-highlighting: none
    toc-depth: 2
