// Shows the result that Python computed for the chosen assumptions. No model lives here.
{
  const routes = JSON.parse(document.currentScript.dataset.json);
  const form = document.getElementById("explorer");

  const show = () => {
    form.querySelectorAll(".result").forEach((result, position) => {
      const { dials, cells } = routes[position];
      const key = dials.map((name) => form.elements[name].selectedIndex).join(",");
      const [deaths, chance, estimate, lower, upper] = cells[key];
      result.querySelector(".deaths").textContent = deaths;
      result.querySelector(".chance").textContent = chance;
      result.querySelector(".point").style.left = `${estimate}%`;
      Object.assign(result.querySelector(".range").style, {
        left: `${lower}%`,
        right: `${100 - upper}%`,
      });
    });
  };

  // The address holds each choice that differs from the main estimate's.
  const dials = [...form.querySelectorAll("select")];
  const remember = () => {
    const moved = dials.filter((dial) => !dial.selectedOptions[0].defaultSelected);
    const address = new URL(location);
    address.search = new URLSearchParams(moved.map((dial) => [dial.name, dial.value]));
    address.hash = "chart-explorer";
    if (address.search !== location.search) history.pushState(null, "", address);
    show();
  };
  const restore = () => {
    const chosen = new URLSearchParams(location.search);
    for (const { name, options } of dials) {
      const wanted = [...options].find((option) => option.value === chosen.get(name));
      (wanted ?? [...options].find((option) => option.defaultSelected)).selected = true;
    }
    show();
  };

  form.addEventListener("change", remember);
  // The fields are restored only after the reset event.
  form.addEventListener("reset", () => setTimeout(remember));
  addEventListener("popstate", restore);
  restore();
}
