// Narrows the page's sortable table to the rows whose name holds what is typed.
for (const form of document.querySelectorAll("form.search")) {
  const rows = [...document.querySelector("table.sortable").tBodies[0].rows];
  const plain = (text) => text.normalize("NFD").replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    rows.forEach((row) => (row.hidden = !plain(row.cells[0].textContent).includes(plain(target.value))));
    form.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  });
}
