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
export function setText(id, text) {
  if (byID(id).textContent !== text) byID(id).textContent = text;
}

/** @type {(count: number) => string} */
export const number = count => count.toLocaleString("en");
