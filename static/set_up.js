// Saving the page moves on, so an editor that has changes of its own is pointed out first.
import { offerToDiscard, unsavedForms } from "./drafts.js";

const page = document.getElementById("set-up");

page?.addEventListener("htmx:confirm", (event) => {
  const editor = unsavedForms().find((form) => form.closest(".ways"));
  if (!editor) return;
  event.preventDefault();
  const way = editor.closest(".way");
  way.open = true;
  editor.querySelector(".primary")?.focus();
  offerToDiscard(editor, "These changes have a Save button of their own. Save them first.");
});

document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt } }) => {
  if (elt.matches(".scale form, .rubric form")) htmx.trigger(document.body, "scaled");
});
