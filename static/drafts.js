// What is typed in a form survives a reload, a new sign-in and the saving of another form. It is
// kept in this tab until the form is saved or the draft is discarded.
// A reply that shows the form again without having saved it is marked [data-unsaved], and one that
// asks a question in its place [data-asks] as well.

const MOST_ROWS_ADDED = 100;
// A box that must be ticked is a consent, and is asked for afresh.
const NEVER_KEPT = "button, fieldset, [type=hidden], [type=password], [type=file], [type=checkbox][required], [data-no-draft]";

// The grading card and the lists act at once, and notes.js keeps the drafts of comments.
const isKept = (form) =>
  form?.matches("form[hx-post]") && !form.closest("#queue, #found") && !form.querySelector("[data-draft]");
const keptForms = () => [...document.forms].filter(isKept);
const pathOf = (form) => form.getAttribute("action").split("?")[0];

function storageKey(form) {
  const place = keptForms().filter((other) => pathOf(other) === pathOf(form)).indexOf(form);
  return `${document.body.dataset.user}:form:${pathOf(form)}:${place}`;
}

const isBox = (field) => field.matches("[type=checkbox], [type=radio]");
const valueOf = (field) => (isBox(field) ? field.checked : field.value);
const savedValueOf = (field) =>
  isBox(field) ? field.defaultChecked
  : field.matches("select") ? (field.querySelector("[selected]") ?? field.options[0])?.value
  : field.defaultValue;

/** By a name that is the same when the page is loaded again. */
function fieldsOf(form) {
  const fields = new Map();
  const counts = new Map();
  for (const field of form.elements) {
    if (!field.name || field.matches(NEVER_KEPT)) continue;
    const count = counts.get(field.name) ?? 0;
    counts.set(field.name, count + 1);
    fields.set(`${field.name}=${isBox(field) ? field.value : count}`, field);
  }
  return fields;
}

const draftOf = (form) => JSON.parse(sessionStorage.getItem(storageKey(form)));
const forget = (form) => sessionStorage.removeItem(storageKey(form));
const each = (form, read) => Object.fromEntries([...fieldsOf(form)].map(([key, field]) => [key, read(field)]));

export const unsavedForms = () => keptForms().filter(draftOf);

function remember(form) {
  if (form.closest("[data-asks]")) return;
  const saved = (form.closest("[data-unsaved]") && draftOf(form)?.saved) || each(form, savedValueOf);
  const typed = Object.entries(each(form, valueOf)).filter(([key, value]) => value !== (saved[key] ?? ""));
  if (typed.length) sessionStorage.setItem(storageKey(form), JSON.stringify({ saved, typed }));
  else forget(form);
}

export function offerToDiscard(form, words) {
  form.querySelector(".restored")?.remove();
  const note = Object.assign(document.createElement("p"), { className: "note warn restored", role: "status" });
  const discard = Object.assign(document.createElement("button"), { type: "button", className: "link", textContent: "Discard the changes" });
  discard.addEventListener("click", () => {
    forget(form);
    location.reload();
  });
  note.append(words, " ", discard);
  (form.querySelector(":scope > .actions") ?? form.firstElementChild).before(note);
  for (let box = form; (box = box.parentElement.closest("details")); ) box.open = true;
}

const restored = new WeakSet();
let rowsAdded = 0;

function restore(form) {
  const draft = draftOf(form);
  if (!draft || restored.has(form) || form.closest("[data-asks]")) return;
  restored.add(form);
  const lacksRow = () => draft.typed.some(([key]) => !fieldsOf(form).has(key));
  const adder = form.querySelector("[data-adds-row]");
  while (adder && lacksRow() && rowsAdded++ < MOST_ROWS_ADDED) {
    adder.click();
    if (adder.type === "submit") return; // The server sends the form again, one row longer.
  }
  const fields = fieldsOf(form);
  // Where rows have come or gone since, a field that reads otherwise may be another row's.
  const hasSameRows = fields.size === Object.keys(draft.saved).length;
  const changed = draft.typed.filter(([key, value]) => {
    const field = fields.get(key);
    if (!field || valueOf(field) === value) return false;
    if (field.matches("select") && ![...field.options].some((option) => option.value === value)) return false;
    return hasSameRows || isBox(field) || !(key in draft.saved) || draft.saved[key] === savedValueOf(field);
  });
  for (const [key, value] of changed) fields.get(key)[isBox(fields.get(key)) ? "checked" : "value"] = value;
  remember(form);
  if (!changed.length) return;
  offerToDiscard(form, "What you entered earlier is back, and is not saved yet.");
  form.dispatchEvent(new Event("restored", { bubbles: true }));
}

// A script that changes fields itself sends "edited".
for (const type of ["input", "change", "edited"]) {
  document.addEventListener(type, ({ target }) => {
    const form = target.form ?? target;
    if (isKept(form)) remember(form);
  });
}

document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, elt } }) => {
  if (isKept(elt) && xhr.status < 300 && !/<[^>]*\sdata-unsaved/.test(xhr.responseText)) forget(elt);
});

document.addEventListener("htmx:afterSettle", () => {
  for (const form of keptForms()) {
    // What the server sends back of a form that was just sent is newer than its draft.
    if (form.closest("[data-unsaved]") && !rowsAdded && !restored.has(form)) {
      restored.add(form);
      remember(form);
    }
    restore(form);
  }
  if (!document.querySelector("form.htmx-request")) rowsAdded = 0;
});

addEventListener("load", () => keptForms().forEach(restore));
