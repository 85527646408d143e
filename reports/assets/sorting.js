// Sorting for each table that offers it. Without scripts it is still a whole table.
for (const table of document.querySelectorAll("table.sortable")) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    // A printed table repeats its header on each sheet, but no button in it.
    const printed = Object.assign(document.createElement("span"), { className: "in-print" });
    button.textContent = printed.textContent = header.textContent;
    header.replaceChildren(button, printed);
    button.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      // Rank 0 is a missing value, which goes last either way.
      const key = (row) => sign * row.cells[column].dataset.rank || rows.length + 1;
      body.append(...rows.toSorted((a, b) => key(a) - key(b)));
    });
  });
}
