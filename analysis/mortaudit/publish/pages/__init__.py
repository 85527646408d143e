"""One module for each page of the site, named after its template."""
