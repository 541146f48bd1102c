// @ts-check
// The lists hold still while somebody reads or selects, so that nothing moves or vanishes under them.
import {byID} from "./dom.js";

/** How long the page holds after the pointer has moved over a list. */
const pointerMillis = 2500;

let pressed = false;
let pointedAt = -Infinity;

// A selection that is being dragged is empty at first, so the press itself must hold the page.
addEventListener("pointerdown", event => {
  pressed = !(/** @type {Element} */ (event.target)).closest("form, label, button");
});
for (const type of ["pointerup", "pointercancel", "blur", "contextmenu"]) addEventListener(type, () => { pressed = false; });
// A press on a scroll bar is not always followed by any of those.
addEventListener("pointermove", event => { pressed &&= event.buttons > 0; });
for (const id of ["recent", "silent", "replicas"]) {
  byID(id).addEventListener("pointermove", () => { pointedAt = performance.now(); });
}

/** @type {() => boolean} */
export const isPaused = () => /** @type {HTMLInputElement} */ (byID("pause")).checked;

/** Returns why the lists must hold still, or "". @type {() => string} */
export function holdReason() {
  if (isPaused()) return "Paused";
  if (pressed || getSelection()?.isCollapsed === false) return "Lists held for your selection";
  if (document.querySelector(":is(#recent, #silent, #replicas) :focus-visible")) return "Lists held for the keyboard";
  if (byID("recent").getBoundingClientRect().top < 0) return "Lists held until you scroll up";
  return performance.now() - pointedAt < pointerMillis ? "Lists held under the pointer" : "";
}
