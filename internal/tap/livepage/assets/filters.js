// @ts-check
// The filters live in the address after the #, so that a link or a reload shows the same requests.
import {byID} from "./dom.js";

const form = /** @type {HTMLFormElement} */ (byID("filters"));
const names = ["find", "state", "model", "replica"];

/** @type {(name: string) => HTMLSelectElement} */
const control = name => /** @type {HTMLSelectElement} */ (form.elements.namedItem(name));

/** @type {() => URLSearchParams} */
export const filters = () => new URLSearchParams(names.map(name => [name, control(name).value]).filter(([, value]) => value));

/** Sets a list's choices, and keeps or adds the chosen one. @type {(name: string, values: string[], chosen: string) => void} */
function setChoices(name, values, chosen) {
  const select = control(name);
  const wanted = [...new Set(["", ...values, chosen])];
  if (wanted.length !== select.length || wanted.some((value, i) => value !== select.options[i].value)) {
    select.replaceChildren(select.options[0], ...wanted.slice(1).map(value => new Option(value, value)));
  }
  select.value = chosen;
}

/** A list that is open is left alone. @type {(name: string, values: string[]) => void} */
export function offer(name, values) {
  const isOpen = CSS.supports("selector(:open)") ? control(name).matches(":open") : document.activeElement === control(name);
  if (!isOpen) setChoices(name, values, control(name).value);
}

function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const name of ["find", "state"]) control(name).value = asked.get(name) ?? "";
  for (const name of ["model", "replica"]) setChoices(name, [], asked.get(name) ?? "");
}

/** @type {(changed: () => void) => void} */
export function watchFilters(changed) {
  const writeAddress = () => {
    history.replaceState(null, "", `#${filters()}`);
    changed();
  };
  form.addEventListener("input", writeAddress);
  // The controls are cleared only after this event.
  form.addEventListener("reset", () => setTimeout(writeAddress));
  form.addEventListener("submit", event => event.preventDefault());
  addEventListener("hashchange", () => {
    readAddress();
    changed();
  });
  readAddress();
}
