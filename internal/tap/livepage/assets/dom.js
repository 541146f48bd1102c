// @ts-check
// Everything from the tap goes into the page through these, as text nodes and never as markup.

/** @type {(id: string) => HTMLElement} */
export const byID = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @type {(id: string, text: string) => void} */
export const setText = (id, text) => write(byID(id), text);

/** @type {(count: number) => string} */
export const number = count => count.toLocaleString("en");

/** Changes an element's text only if it differs, which leaves a selection in it alone. @type {(target: Element, text: string) => void} */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Makes a list show these items in this order. An item keeps its element from one update to the next, and the one
 * that has the focus is never moved, since that would lose it.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {{key: (item: Item) => string, make: (item: Item) => HTMLElement, fill?: (row: HTMLElement, item: Item) => void}} how
 */
export function showList(list, items, {key, make, fill}) {
  const old = new Map([...list.children].map(row => [row.getAttribute("data-key"), /** @type {HTMLElement} */ (row)]));
  const rows = items.map(item => {
    const row = old.get(key(item)) ?? make(item);
    old.delete(key(item));
    row.dataset.key = key(item);
    fill?.(row, item);
    return row;
  });
  for (const row of [...list.children]) {
    if (!rows.includes(/** @type {HTMLElement} */ (row))) row.remove();
  }
  let next = list.firstElementChild;
  for (const row of rows) {
    if (row === next || row.contains(document.activeElement)) next = row.nextElementSibling;
    else list.insertBefore(row, next);
  }
}

/** It uses the copy event, since a page that is not served over TLS may have no navigator.clipboard. @type {(label: string, text: string) => HTMLElement} */
export function copyButton(label, text) {
  const button = element("button", "copy", label);
  button.hidden = text === "";
  button.addEventListener("click", () => {
    document.addEventListener("copy", event => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    }, {once: true});
    button.classList.toggle("done", document.execCommand("copy"));
  });
  button.addEventListener("blur", () => button.classList.remove("done"));
  return button;
}
