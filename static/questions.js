document.addEventListener("click", ({ target }) => {
  if (!target.matches(".scale [data-adds-row]")) return;
  const levels = target.form.querySelector(".levels");
  levels.append(target.form.querySelector("template").content.cloneNode(true));
  levels.lastElementChild.querySelector("input").focus();
});
