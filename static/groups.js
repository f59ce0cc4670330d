// Mark all: keys, and controls for a whole group. No answer is confirmed without being on screen.
import { totalOf } from "./ticks.js";
import { hasPaused, isDigit, itemOf, keyOf, noSuchLevel, typeOn } from "./typed.js";

const SHORTEST_SCREEN_MS = 500;
const marking = document.getElementById("marking");
const form = marking.querySelector(".screenful");
const lines = [...marking.querySelectorAll(".line")];
const unseen = new Set(lines);
const openedAt = performance.now();
const ROW = ".line, .set-head, .spelling";
/** The number last typed, with its row and the choices that it replaced. */
let typed = null;
let lastMarked = null;

// A row is a line or a heading. Its choices are radio buttons, the options of a long scale, or a
// rubric's boxes. What is chosen is a position, or for boxes a bit for each.
const choicesOf = (row) => [...row.querySelectorAll("input:not([type=hidden]), option:not(.unset)")];
const hasBoxes = Boolean(marking.querySelector(".ticks-choice"));
const bitsOf = (row, flag) => choicesOf(row).reduce((bits, box, at) => bits + (flag(box) ? 2 ** at : 0), 0);
const chosen = (row) =>
  hasBoxes ? bitsOf(row, (box) => box.checked) : choicesOf(row).findIndex((choice) => choice.matches(":checked"));
const isOpen = (row) => chosen(row) === (hasBoxes ? 0 : -1);
const linesUnder = (row) => [...row.closest("[data-set]").querySelectorAll(".line")];
const focusOn = (row) => (row.querySelector("select, :checked") ?? choicesOf(row)[0]).focus();
const heads = [...marking.querySelectorAll(".set-head:has(.levels-choice)")];

function choose(row, position) {
  choicesOf(row).forEach((choice, at) => {
    choice[choice.matches("option") ? "selected" : "checked"] = hasBoxes ? position > 0 && Boolean(position & (2 ** at)) : at === position;
  });
  const select = row.querySelector("select");
  if (select) select.selectedIndex = position + 1;
}

/** Numbered boxes look like points, so the points stand beside them. */
function showSum(line) {
  const boxes = choicesOf(line);
  const isMarked = !isOpen(line) && !boxes.at(-1).checked;
  line.querySelector(".sum").textContent = isMarked ? totalOf(marking, boxes.slice(0, -2)) : "";
}

function showChanges() {
  for (const line of lines) {
    line.classList.toggle("open", isOpen(line));
    line.classList.toggle("changed", "proposed" in line.dataset && chosen(line) !== Number(line.dataset.proposed));
    if (hasBoxes) showSum(line);
  }
  for (const head of heads) {
    const positions = new Set(linesUnder(head).map(chosen));
    const shared = hasBoxes ? [...positions].reduce((bits, more) => bits & more) : -1;
    choose(head, positions.size === 1 ? [...positions][0] : shared);
  }
}

function edited() {
  showChanges();
  form.dispatchEvent(new Event("edited", { bubbles: true }));
}

/** The next line without a mark, or its group's heading while all of the group is without one. */
function nextOpen(after) {
  const open = lines.filter(isOpen);
  const line = open.find((one) => after?.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING) ?? open[0];
  const head = line?.closest(".group").querySelector(".set-head");
  return head && linesUnder(head).every(isOpen) ? head : line;
}

function mark(row, position, withGroup = row.matches(".set-head")) {
  for (const line of withGroup ? linesUnder(row) : [row]) choose(line, position);
  edited();
}

/** A heading's box sets that one box on each of its lines. A tick ends "later", or "the same". */
function tick(row, at, checked) {
  for (const line of row.matches(".set-head") ? linesUnder(row) : [row]) {
    const boxes = choicesOf(line);
    const [items, none] = [boxes.slice(0, -2), boxes.at(-2)];
    boxes.at(-1).checked = false;
    boxes[at].checked = checked;
    if (boxes[at] === none && checked) items.forEach((box) => (box.checked = false));
    if (items.includes(boxes[at])) none.checked = !items.some((box) => box.checked);
  }
  edited();
}

marking.addEventListener("change", ({ target }) => {
  const row = target.closest(ROW);
  typed = null;
  say("");
  if (hasBoxes) tick(row, choicesOf(row).indexOf(target), target.checked);
  else mark(row, chosen(row));
});

marking.addEventListener("restored", showChanges);

// A long answer counts as seen only once its end has been.
function noteSeen() {
  for (const line of unseen) {
    const end = line.getBoundingClientRect().bottom;
    if (end > 0 && end <= innerHeight + 1) unseen.delete(line);
  }
}

addEventListener("scroll", noteSeen);
addEventListener("resize", noteSeen);

form?.addEventListener("htmx:confirm", (event) => {
  noteSeen();
  const [firstUnseen] = unseen;
  const tooSoon = performance.now() - openedAt < SHORTEST_SCREEN_MS;
  const open = lines.filter(isOpen).length;
  if (firstUnseen || tooSoon || open) event.preventDefault();
  if (open) {
    focusOn(nextOpen());
    say(`Nothing is saved yet: ${open === 1 ? "1 answer has" : `${open} answers have`} no mark. Give one, or leave it for later.`);
  } else if (firstUnseen && !tooSoon) {
    say("Nothing is saved yet. Read the rest of these answers, then confirm again.");
    const { top, bottom } = firstUnseen.getBoundingClientRect();
    scrollBy(0, bottom <= 0 ? top : 0.8 * innerHeight);
  }
});

function say(words) {
  Object.assign(document.getElementById("typed"), { textContent: words, hidden: !words });
}

/** Each key ticks the level typed so far. A number that is no level leaves the row as it was. */
function typeDigit(key, focused) {
  // A decimal point belongs to the number before it, though the focus has moved on.
  const row = typed && ".,".includes(key) && !hasPaused(typed) ? typed.row : focused;
  const values = choicesOf(row).map((choice) => choice.dataset.points).filter(Boolean);
  const before = typed?.row === row && !(typed.value && hasPaused(typed)) ? typed : null;
  const number = typeOn(before, key, values);
  const rows = row.matches(".set-head") ? linesUnder(row) : [row];
  const goesOn = before && (before.mayGoOn || number.taken);
  typed = { ...number, row, was: goesOn ? before.was : rows.map(chosen) };
  lastMarked = row;
  rows.forEach((one, at) => choose(one, typed.value ? values.indexOf(typed.value) : typed.was[at]));
  edited();
  const movesOn = typed.value && !typed.mayGoOn && typed.was.includes(-1);
  focusOn((movesOn && nextOpen(row)) || row);
  say(typed.value ? "" : typed.mayGoOn ? `${typed.digits}… Type on.` : noSuchLevel(typed));
}

function handleKey(key, event) {
  const { target } = event;
  const row = target.closest(ROW);
  if (row && hasBoxes) {
    const boxes = choicesOf(row);
    const box = boxes.slice(0, -2)[itemOf(event)] ?? boxes.find((one) => one.dataset.key === key);
    if (box) {
      if (!event.repeat) box.click();
      box.focus();
      return true;
    }
  } else if (row && isDigit(key)) {
    typeDigit(key, row);
    return true;
  }
  typed = null;
  say("");
  const step = { arrowdown: 1, j: 1, arrowup: -1, k: -1 }[key];
  if (step && lines.length) {
    const rows = [...marking.querySelectorAll(".line, .set-head:has(.levels-choice), [open] > .spelling")];
    focusOn(row ? (rows[rows.indexOf(row) + step] ?? row) : lines.at(step > 0 ? 0 : -1));
  } else if (key === "u" || (key === "enter" && !target.matches("a, button, summary"))) {
    document.getElementById(key === "u" ? "undo" : "confirm")?.click();
  } else if (row && key === "g") {
    const model = isOpen(row) ? lastMarked : row;
    if (model && !isOpen(model)) mark(model, chosen(model), true);
    if (model !== row && nextOpen(model)) focusOn(nextOpen(model));
  } else if (row) {
    const position = choicesOf(row).findIndex((choice) => choice.dataset.key === key);
    if (position < 0) return false;
    mark(row, position);
    focusOn(row);
  } else {
    return false;
  }
  return true;
}

marking.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Shift") return;
  const key = keyOf(event);
  const heldDown = event.repeat && (["enter", "u"].includes(key) || isDigit(key));
  if (heldDown || handleKey(key, event)) event.preventDefault();
});

noteSeen();
showChanges();
addEventListener("load", () => {
  const first = nextOpen();
  // The browser may not have acted on `autofocus` yet.
  if (first && [marking, document.body].includes(document.activeElement)) choicesOf(first)[0].closest("input, select").focus({ preventScroll: true });
});
