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

  form.addEventListener("change", show);
  // The fields are restored only after the reset event.
  form.addEventListener("reset", () => setTimeout(show));
}
