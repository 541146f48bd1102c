// @ts-check
// The answer to "is it healthy now?": a line in the header, and the two panels under it.
import {byID, element, number, setText, shape} from "./dom.js";

/**
 * @typedef {{requests: number, trouble: number}} Count
 * @typedef {Count & {upstream: string, wait: string}} Replica
 * @typedef {Count & {period: string, last_minute: Count, bars: Count[], endings: {name: string, count: number}[],
 *   replicas: Replica[], replica_count: number}} Health
 */

/** The share of trouble from which the page is red, and not amber. */
const alarmingShare = 0.05;

/** Never rounds some trouble to none, or most to all. @type {(count: Count) => string} */
function percent({requests, trouble}) {
  const exact = 100 * trouble / requests;
  if (exact > 0 && exact < 0.1) return "<0.1%";
  if (exact > 99 && exact < 100) return ">99%";
  return `${Number(exact.toFixed(exact < 10 ? 1 : 0))}%`;
}

/** @type {(count: Count) => string} */
const outOf = ({requests, trouble}) => `${number(trouble)} of ${number(requests)}`;

/** @type {(count: Count) => string} */
function mood({requests, trouble}) {
  if (requests === 0) return "idle";
  if (trouble === 0) return "good";
  return trouble < alarmingShare * requests ? "warn" : "bad";
}

/**
 * A request that hangs has not ended, and must still keep the verdict from being green. A long wait is no alarm,
 * since an answer that does not stream rightly has one.
 * @type {(view: {health: Health, stalled: number, waiting_long: number}) => void}
 */
export function showVerdict({health, stalled, waiting_long}) {
  let text = health.requests ? `${percent(health)} in trouble` : "No recent request";
  let look = mood(health);
  if (waiting_long > 0 && health.trouble === 0) [text, look] = [`${number(waiting_long)} waiting long`, "idle"];
  if (stalled > 0 && health.trouble === 0) [text, look] = [`${number(stalled)} stalled`, "warn"];
  setText("verdict", text);
  byID("verdict").className = `chip ${look}`;
  document.title = `${text} · ssetap`;
}

/** @type {(bars: Count[]) => SVGElement[]} */
function barShapes(bars) {
  const most = Math.max(1, ...bars.map(bar => bar.requests));
  const width = 100 / bars.length;
  /** @type {(i: number, kind: string, count: number) => SVGElement} */
  const box = (i, kind, count) => {
    const height = count && Math.max(4, 100 * count / most);
    return shape("rect", {class: kind, x: `${i * width}%`, width: `${0.8 * width}%`, y: `${100 - height}%`, height: `${height}%`},
      shape("title", {}, `${outOf(bars[i])} in trouble`));
  };
  return bars.flatMap((bar, i) => [box(i, "headers", bar.requests), box(i, "malformed", bar.trouble)]);
}

/** @type {(replica: Replica) => HTMLElement} */
function replicaRow(replica) {
  const link = element("a", "", replica.upstream);
  link.setAttribute("href", `#${new URLSearchParams({replica: replica.upstream})}`);
  return element("tr", "",
    element("td", "", link),
    element("td", "number", replica.wait || "–"),
    element("td", `number ${replica.trouble ? mood(replica) : ""}`, outOf(replica)));
}

/** @type {(health: Health) => void} */
export function showHealth(health) {
  setText("period", `over the last ${health.period}`);
  setText("share", health.requests ? percent(health) : "–");
  byID("share").className = mood(health);
  const lately = health.last_minute.requests < health.requests ? `; ${outOf(health.last_minute)} in the last minute` : "";
  setText("counts", health.requests ? `${outOf(health)} requests${lately}` : "No request to a model ended.");
  byID("bars").replaceChildren(...barShapes(health.bars));
  byID("endings").replaceChildren(
    ...health.endings.map(({name, count}) => element("li", "", element("b", "", number(count)), ` ${name}`)));
  byID("replicas").replaceChildren(...health.replicas.map(replicaRow));
  setText("replica-note", health.replica_count > 1 ? `of ${number(health.replica_count)}, then the most troubled` : "");
}
