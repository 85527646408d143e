// Search for the table of countries. Without scripts it is still a whole table.
(() => {
  const table = document.getElementById("table-countries");
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const plain = (text) => text.normalize("NFD").replace(/[^a-z0-9]/gi, "").toLowerCase();
  const names = rows.map((row) => plain(row.cells[0].textContent));
  const codes = rows.map((row) => plain(row.querySelector("a").href.match(/(\w+)\.html$/)[1]));
  const form = document.querySelector(".search");
  const box = form.querySelector("input");

  form.hidden = false;
  box.addEventListener("input", () => {
    const wanted = plain(box.value);
    rows.forEach((row, i) => (row.hidden = !names[i].includes(wanted) && codes[i] !== wanted));
    const found = rows.filter((row) => !row.hidden).length;
    form.querySelector("output").value = `${found} of ${rows.length} countries`;
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const wanted = plain(box.value);
    const shown = rows.filter((row) => !row.hidden);
    const named = rows[names.indexOf(wanted)] ?? rows[codes.indexOf(wanted)];
    (named ?? (shown.length === 1 ? shown[0] : null))?.querySelector("a").click();
  });
})();
