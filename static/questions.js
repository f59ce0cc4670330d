document.getElementById("add-level")?.addEventListener("click", () => {
  const levels = document.getElementById("levels");
  levels.append(document.getElementById("new-level").content.cloneNode(true));
  levels.lastElementChild.querySelector("input").focus();
});
