// Finds a country or report among the entries of search-index.js.
{
  const MOST = 8;
  const form = document.getElementById("search");
  const [box, status, list] = ["input", "output", "ul"].map((tag) => form.querySelector(tag));
  const words = (text) =>
    text.normalize("NFKD").replace(/[\p{M}.'’]/gu, "").toLowerCase()
      .replace(/^\s*the\s/, "").match(/[\p{L}\p{N}]+/gu) ?? [];
  const entries = SEARCH_INDEX.map((entry) => ({ ...entry, names: entry.names.map(words) }));

  // 3 for a whole name or code, 2 for the start of its title, 1 for the starts of any words.
  const fit = ({ names, codes }, wanted) => {
    const joined = wanted.join("");
    if (codes.includes(joined) || names.some((name) => name.join("") === joined)) return 3;
    if (names[0].join("").startsWith(joined)) return 2;
    const holds = (name) => wanted.every((part) => name.some((word) => word.startsWith(part)));
    return Number(names.some(holds));
  };
  const matches = () => {
    const wanted = words(box.value);
    const scored = wanted.length ? entries.map((entry) => ({ ...entry, fit: fit(entry, wanted) })) : [];
    return scored.filter((entry) => entry.fit).sort((a, b) => b.fit - a.fit);
  };

  form.hidden = false;
  box.addEventListener("input", () => {
    const found = matches();
    list.replaceChildren(...found.slice(0, MOST).map(({ title, page }) => {
      const item = document.createElement("li");
      const link = { href: form.dataset.root + page, textContent: title };
      item.append(Object.assign(document.createElement("a"), link));
      return item;
    }));
    const none = box.value.trim() && "Nothing found. Only WHO's Member States have a brief.";
    status.value = found.length ? `${found.length} found` : none;
  });
  // Enter opens a page only where no other fits as well.
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [first, second] = matches();
    const sure = first && (!second || (first.fit === 3 && second.fit < 3));
    list.querySelector("a")?.[sure ? "click" : "focus"]();
  });
}
