// Reads a mark from key presses, on the card and in Mark all. Keys mean points, or a rubric's items.

const PAUSE_MS = 1500;

export const isDigit = (key) => /^[\d.,-]$/.test(key);

/** On a layout without Latin letters or digits, a key counts by its place. */
export function keyOf({ key, code }) {
  const place = /^[^ -~]$/.test(key) && code.match(/^(?:Key|Digit)(.)$/);
  return (place ? place[1] : key).toLowerCase();
}

/**
 * The number after one more key. `before` is the last result, or null to start afresh, and
 * `values` are the scale's points.
 *
 * `value` is the one that it equals, if any, and `mayGoOn` whether more digits could belong to it.
 * `taken` is the level that it seemed to be before a decimal point followed.
 */
export function typeOn(before, key, values) {
  const isPoint = /[.,]/.test(key);
  const isRecent = before && !hasPaused(before);
  const overran = Boolean(isRecent && !before.mayGoOn && isPoint && !before.digits.includes("."));
  const start = before?.mayGoOn || overran ? before : { digits: "" };
  const digits = (start.digits + (isPoint ? "." : key)).replace(/^(-?)\./, "$10.");
  // The digit after a point belongs to this number, whether or not the scale has it.
  const mayGoOn = digits.endsWith(".") || values.some((one) => one !== digits && one.startsWith(digits));
  const value = values.find((one) => !digits.endsWith(".") && Number(one) === Number(digits));
  return { digits, value, mayGoOn, taken: overran ? before.value : start.taken, at: performance.now() };
}

export const hasPaused = (typed) => performance.now() - typed.at > PAUSE_MS;

export const noSuchLevel = ({ digits }) => `No level is worth ${digits}.`;

/** The position of the rubric item that a key ticks: 1 to 9 and 0, then the same with Shift. */
export function itemOf(event) {
  const typed = keyOf(event).match(/^\d$/)?.[0];
  const digit = typed ?? (event.shiftKey ? event.code.match(/^Digit(\d)$/)?.[1] : undefined);
  return digit === undefined ? -1 : ((Number(digit) + 9) % 10) + (typed ? 0 : 10);
}
