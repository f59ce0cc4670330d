// The grading queue's keys, and its promise: a grade counts only for an answer that was seen.
import { announce, saveNotes, storageKey, unsavedNotes } from "./notes.js";
import { itemBoxes, showTotal } from "./ticks.js";
import { hasPaused, isDigit, itemOf, keyOf, noSuchLevel, typeOn } from "./typed.js";

const SHORTEST_LOOK_MS = 300;
const GIVE_UP_MS = 60_000;
const KEYS_OFF = "single-keys-off";

const find = (selector) => document.querySelector(`#queue ${selector}`);
const levels = () => [...document.querySelectorAll("#queue [name=points]")];
const shortcuts = document.getElementById("shortcuts");
const useKeys = document.getElementById("use-keys");
const revealing = new Set();
const resumeKey = storageKey(`resume ${location.pathname}`);
const guessSeenKey = () => storageKey(`guess ${find(".card").dataset.response}`);

let busy = false;
let calmSince = performance.now();
/** The last number typed. If one of its keys came too soon, all of it is void. */
let typed = null;

function say(words) {
  find("#feedback")?.replaceChildren(words);
  announce(words);
}

/** Each hasty press starts the wait again, so that no run of presses gets through. */
function isTooSoon() {
  const tooSoon = busy || performance.now() - calmSince < SHORTEST_LOOK_MS;
  if (tooSoon) calmSince = performance.now();
  return tooSoon;
}

const sayTooSoon = () => say("That press came too soon, so it wasn’t counted.");

// Typing points

const startingWith = (digits) => levels().filter((level) => level.value.startsWith(digits));
const isTyping = () => Boolean(typed?.mayGoOn);

function setTyped(number) {
  typed = number;
  const possible = isTyping() && !typed.hasty ? startingWith(typed.digits) : [];
  for (const level of levels()) level.classList.toggle("possible", possible.includes(level));
}

/** A key saves at once, so a decimal point can come too late. The page must then say what it did. */
function sayWhatWasTaken() {
  const words = `${typed.taken} was saved before you typed the rest of ${typed.digits}, which is not a level. Press U to undo it.`;
  find("#feedback")?.classList.add("note", "bad");
  say(words);
}

function giveTyped() {
  const level = levels().find((one) => one.value === typed.value);
  if (typed.hasty) sayTooSoon();
  else if (level) level.click();
  else say(noSuchLevel(typed));
}

function typeDigit(key) {
  const isVoid = typed?.hasty || typed?.taken;
  const before = isVoid && hasPaused(typed) ? null : typed;
  const number = typeOn(before, key, levels().map((level) => level.value));
  const hasty = !number.taken && (isTooSoon() || (before?.mayGoOn && before.hasty));
  setTyped({ ...number, hasty, value: hasty ? undefined : number.value });
  if (typed.taken) sayWhatWasTaken();
  else if (!typed.mayGoOn) giveTyped();
  else if (hasty) sayTooSoon();
  else say(`${typed.digits}… Type on, or press Enter.`);
}

/** A key that came too soon was meant for the last answer, so it ticks nothing on this one. */
function tickItem(position) {
  const box = itemBoxes()[position];
  if (isTooSoon()) return sayTooSoon();
  if (!box) return say(`There is no item ${position + 1}.`);
  box.click();
  box.scrollIntoView({ block: "nearest" });
  announce(`${box.checked ? "Ticked" : "Unticked"}: ${box.parentElement.querySelector("bdi").textContent}. ${showTotal()}`);
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) return;
  if (event.repeat && event.target.matches("[data-moves]") && event.key !== "Tab") {
    event.preventDefault();
  }
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!useKeys.checked || shortcuts.open) return;
  const key = keyOf(event);
  const control = find(`[data-key="${CSS.escape(key)}"]`);
  if (itemBoxes().length && itemOf(event) >= 0) {
    tickItem(itemOf(event));
  } else if (itemBoxes().length && key === "enter" && !event.target.matches("a, button, summary")) {
    find("#save-ticks").click();
  } else if (isDigit(key) && (levels().length || typed)) {
    typeDigit(key);
  } else if (key === "enter" && isTyping() && !typed.hasty && !typed.taken) {
    giveTyped();
    setTyped(null);
  } else if (["escape", "backspace"].includes(key) && isTyping()) {
    setTyped(null);
    say("");
  } else if (control && !busy) {
    setTyped(null);
    if (control.matches("summary")) control.parentElement.open = false;
    control.click();
    if (control.matches("input")) say(control.checked ? "Only for this student." : "For them all.");
  } else {
    return;
  }
  event.preventDefault();
});

// Leaving a card: one request at a time, and only once its notes are saved.

async function saveThenClick(control) {
  busy = true;
  const saved = await saveNotes();
  busy = false;
  calmSince = 0;
  if (saved) control.click();
  else say("Your note isn’t saved yet, so nothing else was done.");
}

function guardClick(event) {
  const control = event.target.closest("#queue [data-moves], a[href^='/']:not(#alert a)");
  if (!control) return;
  const isGrade = control.name === "points" || control.id === "save-ticks";
  const hasty = isGrade ? isTooSoon() || event.detail > 1 : busy && !control.href;
  if (!hasty && !unsavedNotes().length) return;
  event.preventDefault();
  event.stopPropagation();
  if (!hasty) saveThenClick(control);
  else if (isGrade) sayTooSoon();
}

document.addEventListener("click", guardClick, { capture: true });

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.timeout = GIVE_UP_MS;
  if (detail.elt.matches(".levels") && sessionStorage.getItem(guessSeenKey())) {
    detail.parameters.machine_visible = true;
  }
});

document.addEventListener("htmx:beforeSend", ({ detail: { target, xhr } }) => {
  if (target.id !== "queue") return;
  busy = true;
  target.classList.add("waiting");
  xhr.addEventListener("loadend", () => {
    busy = false;
    target.classList.remove("waiting");
  });
});

// Names and the machine's guess are not in the page until they are asked for.

async function reveal(id) {
  const slot = find(`#${id}`);
  if (!slot) return;
  find(`[data-reveals=${id}]`).setAttribute("aria-pressed", revealing.has(id));
  slot.replaceChildren();
  if (!revealing.has(id)) return;
  const reply = await fetch(slot.dataset.source, { headers: { "HX-Request": "true" } }).catch(() => null);
  const html = reply?.ok ? await reply.text() : "That couldn’t be loaded.";
  if (!slot.isConnected || !revealing.has(id)) return;
  slot.innerHTML = html;
  if (slot.querySelector("[data-guess]")) sessionStorage.setItem(guessSeenKey(), "seen");
  announce(slot.textContent);
}

document.addEventListener("click", ({ target }) => {
  const id = target.closest("[data-reveals]")?.dataset.reveals;
  if (id) {
    if (!revealing.delete(id)) revealing.add(id);
    reveal(id);
  }
  if (target.closest("[data-opens-shortcuts]")) shortcuts.showModal();
});

// A new card

function showCard() {
  calmSince = performance.now();
  if (isTyping() && !typed.hasty && !typed.taken) setTyped(null);
  for (const level of levels()) {
    level.classList.toggle("needs-enter", startingWith(level.value).length > 1);
  }
  const start = find(".answer, #queue [data-start]");
  start.focus({ preventScroll: true });
  // The last answer may have been long, and read to its end.
  const { top } = start.getBoundingClientRect();
  if (top < 0) document.getElementById("queue").scrollIntoView();
  if (start.getBoundingClientRect().top > 0.7 * innerHeight) start.scrollIntoView({ block: "nearest" });
  revealing.forEach(reveal);
  showTotal();
}

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id !== "queue") return;
  showCard();
  announce(`${target.dataset.said} ${find("#looking-back")?.textContent ?? ""}`);
  if (typed?.taken && !typed.retold) sayWhatWasTaken();
  if (typed?.taken) typed.retold = true;
  document.body.dispatchEvent(new Event("card-shown"));
});

function showKeys() {
  document.body.classList.toggle("keys-off", !useKeys.checked);
}

useKeys.checked = !localStorage.getItem(KEYS_OFF);
useKeys.addEventListener("change", () => {
  localStorage.setItem(KEYS_OFF, useKeys.checked ? "" : "yes");
  showKeys();
});

// After a reload or a new sign-in, go back to the card whose notes were not yet saved.
window.addEventListener("pagehide", () => {
  const { address } = document.getElementById("queue").dataset;
  sessionStorage.setItem(resumeKey, unsavedNotes().length ? address : "");
});

const unfinished = sessionStorage.getItem(resumeKey);
if (unfinished && unfinished !== document.getElementById("queue").dataset.address) {
  htmx.ajax("GET", unfinished, { target: "#queue", swap: "outerHTML" });
}
showKeys();
showCard();
