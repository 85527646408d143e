// Finds a country or report among the entries of search-index.js.
{
  const MOST = 8;
  const form = document.getElementById("search");
  const [box, status, list] = ["input", "output", "ul"].map((tag) => form.querySelector(tag));
  const words = (text) =>
    text.normalize("NFKD").replace(/[\p{M}.'’]/gu, "").toLowerCase()
      .replace(/^\s*the\s/, "").match(/[\p{L}\p{N}]+/gu) ?? [];
  const entries = SEARCH_INDEX.map((entry) => (
    { ...entry, names: entry.names.map(words), hints: entry.hints.map(words) }
  ));
  const pairs = (text) => new Set([...text].slice(1).map((letter, at) => text[at] + letter));
  const likeness = (a, b) => (2 * a.intersection(b).size) / (a.size + b.size);

  // 3 for a whole name or code, 2 for the start of its title, 1 for the starts of a name's words.
  // Less is only a suggestion: a hint, a name within a longer one, or a near spelling.
  const fit = ({ names, hints, codes }, wanted) => {
    const joined = wanted.join("");
    if (codes.includes(joined) || names.some((name) => name.join("") === joined)) return 3;
    if (names[0].join("").startsWith(joined)) return 2;
    const holds = (name) => wanted.every((part) => name.some((word) => word.startsWith(part)));
    if (names.some(holds)) return 1;
    if (hints.some(holds) || names[0].every((word) => wanted.includes(word))) return 0.9;
    const near = Math.max(...names.map((name) => likeness(pairs(name.join("")), pairs(joined))));
    return near >= 0.6 ? near / 2 : 0;
  };
  const matches = () => {
    const wanted = words(box.value);
    const scored = wanted.length ? entries.map((entry) => ({ ...entry, fit: fit(entry, wanted) })) : [];
    const least = scored.some((entry) => entry.fit > 0.5) ? 0.5 : 0;
    return scored.filter((entry) => entry.fit > least).sort((a, b) => b.fit - a.fit);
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
    const none = box.value.trim() && "Nothing found. There is a brief for each of WHO's Member States, and for no other area.";
    status.value = found.length ? `${found.length} found` : none;
  });
  // Enter opens a page only where no other fits as well.
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [first, second] = matches();
    const sure = first?.fit >= 1 && (!second || second.fit < 1 || (first.fit === 3 && second.fit < 3));
    list.querySelector("a")?.[sure ? "click" : "focus"]();
  });
}
