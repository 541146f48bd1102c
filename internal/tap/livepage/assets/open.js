// @ts-check
// The list of open requests.
import {byID, copyButton, element, number, showList, write} from "./dom.js";

/**
 * @typedef {{key: string, phase: string, hangs: boolean, request_id: string, socket: string, route: string,
 *   model: string, upstream: string, frames: number, age: string, silence: string}} Open
 */

/** @type {(open: Open) => HTMLElement} */
function make(open) {
  return element("tr", "",
    element("td", "", element("span", "")),
    element("td", "number silence"),
    element("td", "request", element("code", "id", open.request_id), element("span", "socket", open.socket)),
    ...["place", "place", "place", "number detail", "number detail"].map(className => element("td", className)),
    element("td", "", copyButton("Copy id", open.request_id)));
}

/** @type {(row: HTMLElement, open: Open) => void} */
function fill(row, open) {
  const [phase, silence, , ...others] = row.children;
  write(phase.children[0], open.phase);
  phase.children[0].className = `chip ${open.hangs ? "hangs" : open.phase}`;
  write(silence, open.silence);
  [open.model, open.route, open.upstream, number(open.frames), open.age].forEach((text, i) => write(others[i], text));
}

/** @type {(open: Open[]) => void} */
export const showOpen = open => showList(byID("silent"), open, {key: ({key}) => key, make, fill});
