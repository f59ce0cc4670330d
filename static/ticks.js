// A rubric's boxes: the total so far. The server works out the mark that counts.

const find = (selector) => document.querySelector(`#queue ${selector}`);

export const itemBoxes = () => [...document.querySelectorAll("#queue [name=items]")];

/** In words, as "2 of 3". The limits are in the dataset of `rubric`. */
export function totalOf(rubric, boxes, adjustment = 0) {
  const { startPoints, floor, cap } = rubric.dataset;
  const within = (points) => Math.min(Math.max(points, floor), cap);
  const ticked = boxes.filter((box) => box.checked);
  const sum = ticked.reduce((points, box) => points + Number(box.dataset.points), Number(startPoints));
  const total = within(within(sum) + adjustment);
  return Number.isNaN(total) ? "" : `${Number(total.toFixed(4))} of ${Number(cap)}`;
}

/** Returns it in words. */
export function showTotal() {
  if (!find("#total")) return "";
  const typed = find("[name=adjustment]")?.value.replace(",", ".").replace("−", "-") ?? "";
  const words = totalOf(find(".item-boxes"), itemBoxes(), Number(typed));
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
