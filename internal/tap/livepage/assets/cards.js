// @ts-check
// The list of ended requests.
import {byID, copyButton, element, shape, showList} from "./dom.js";

/**
 * @typedef {{kind: string, from: number, to: number, hint: string}} Mark
 * @typedef {{reason: string, frame: number, offset: number, bytes: number, chunk_boundaries: number[] | null,
 *   shape: string}} Evidence
 * @typedef {{serial: number, state: string, ending: string, request_id: string, started_at: string, model: string,
 *   where: string[], facts: {name: string, value: string}[], length: number, marks: Mark[], evidence?: Evidence[]}} Card
 */

/** The most steps on a time axis, and the share of the axis that a wait must fill to have its length written in it. */
const mostSteps = 6, labelledShare = 0.3;

/** Returns round times from 0 to length, each with its label. @type {(length: number) => [number, string][]} */
function ticks(length) {
  const power = 10 ** Math.floor(Math.log10(length / mostSteps));
  const step = power * ([1, 2, 5].find(factor => factor * power * mostSteps >= length) ?? 10);
  const [scale, unit] = length < 1 ? [1000, "ms"] : [1, "s"];
  return Array.from({length: Math.floor(length / step) + 1},
    (_, i) => [i * step, i === 0 ? "0" : `${Number((i * step * scale).toPrecision(3))} ${unit}`]);
}

/** @type {(card: Card) => SVGElement} */
function timeline({length, marks, ending}) {
  const span = Math.max(length, 0.001, ...marks.map(mark => mark.to));
  /** @type {(seconds: number) => string} */
  const x = seconds => `${100 * seconds / span}%`;
  const svg = shape("svg", {class: "timeline", role: "img", "aria-label": `Timeline: ${ending}`});
  for (const {kind, from, to, hint} of marks) {
    const isWait = kind === "headers" || kind === "gap";
    const drawn = shape("g", {class: kind}, shape("title", {}, hint));
    if (to > from) drawn.append(shape("rect", {x: x(from), width: x(to - from), height: 18}));
    if (!isWait) drawn.append(shape("line", {x1: x(from), x2: x(from), y1: kind === "malformed" ? -3 : 0, y2: 18}));
    if (isWait && to - from >= labelledShare * span) drawn.append(shape("text", {x: x((from + to) / 2), y: 13}, hint));
    svg.append(drawn);
  }
  const axis = shape("g", {class: "axis"}, shape("line", {x2: "100%", y1: 18.5, y2: 18.5}));
  for (const [at, label] of ticks(span)) {
    axis.append(shape("line", {x1: x(at), x2: x(at), y1: 18, y2: 22}), shape("text", {x: x(at), y: 33}, label));
  }
  svg.append(axis);
  return svg;
}

/** @type {(found: Evidence) => HTMLElement} */
function evidence(found) {
  const cuts = (found.chunk_boundaries ?? []).filter(at => at > 0 && at < found.bytes);
  return element("div", "evidence",
    element("b", "", found.reason), ` in frame ${found.frame}, at byte ${found.offset}`,
    cuts.length ? `; chunks split it at ${cuts.join(", ")}` : "",
    found.shape ? element("pre", "", found.shape) : "");
}

/** @type {(card: Card) => HTMLElement} */
function article(card) {
  const where = [new Date(card.started_at).toLocaleTimeString(), ...card.where];
  const found = card.evidence ?? [];
  const made = element("article", "panel",
    element("div", "title",
      element("span", `chip ${card.state}`, card.ending),
      element("b", "model", card.model),
      element("code", "id", card.request_id),
      copyButton("Copy id", card.request_id),
      copyButton("Copy evidence", found.length ? JSON.stringify(found) : ""),
      element("span", "where", where.join(" · "))),
    element("div", "facts", ...card.facts.map(({name, value}) => element("span", "", `${name} `, element("b", "", value)))),
    timeline(card),
    ...found.map(evidence));
  made.tabIndex = 0;
  return made;
}

/** The cards of the latest answer, by serial. The tap does not send these again. @type {Map<number, Card>} */
let known = new Map();
/** The cards in the page, which lag behind those while it is held still. @type {Card[]} */
let shown = [];

/** @type {() => number[]} */
export const knownSerials = () => [...known.keys()];

/** @type {() => number[]} */
export const shownSerials = () => shown.map(card => card.serial);

/** @type {(order: number[], sent: Card[]) => void} */
export function learnCards(order, sent) {
  for (const card of sent) known.set(card.serial, card);
  known = new Map(order.map(serial => [serial, /** @type {Card} */ (known.get(serial))]));
}

/** @type {(cards: Card[]) => void} */
function show(cards) {
  shown = cards;
  showList(byID("recent"), cards, {key: card => String(card.serial), make: article});
}

/** @type {() => void} */
export const showCards = () => show([...known.values()]);

/** Adds cards under those that are shown, and moves the focus to the first of them. @type {(older: Card[]) => void} */
export function appendCards(older) {
  const first = shown.length;
  show([...shown, ...older]);
  /** @type {HTMLElement | undefined} */ (byID("recent").children[first])?.focus({preventScroll: true});
}
