// A rubric on the grading card: the total so far. The server works out the mark that counts.

const find = (selector) => document.querySelector(`#queue ${selector}`);

export const itemBoxes = () => [...document.querySelectorAll("#queue [name=items]")];

/** Returns it in words. */
export function showTotal() {
  if (!find("#total")) return "";
  const { startPoints, floor, cap } = find(".item-boxes").dataset;
  const within = (points) => Math.min(Math.max(points, floor), cap);
  const ticked = itemBoxes().filter((box) => box.checked);
  const sum = ticked.reduce((points, box) => points + Number(box.dataset.points), Number(startPoints));
  const typed = find("[name=adjustment]")?.value.replace(",", ".").replace("−", "-") ?? "";
  const total = within(within(sum) + Number(typed));
  const words = Number.isNaN(total) ? "" : `${Number(total.toFixed(4))} of ${Number(cap)}`;
  find("#total").textContent = words && ` ${words}`;
  return words;
}

document.addEventListener("input", showTotal);

document.addEventListener("click", ({ target }) => {
  const part = target.closest(".adjust summary")?.parentElement;
  if (part && !part.open) setTimeout(() => part.querySelector("input").focus());
});

document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && target.closest(".adjust")) find(".answer, #queue [data-start]").focus();
});
