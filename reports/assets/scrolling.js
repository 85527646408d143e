// Marks each table that is wider than the screen, so that the style sheet can say so.
{
  const watcher = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      target.classList.toggle("wide", target.scrollWidth > target.clientWidth + 1);
    }
  });
  document.querySelectorAll(".scroll").forEach((box) => watcher.observe(box));
}
