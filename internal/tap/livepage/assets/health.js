// @ts-check
// The answer to "is it healthy now?": a line in the header, and the two panels under it. The tap words all of it.
import {byID, element, number, setText, shape, showList, write} from "./dom.js";

/**
 * @typedef {{requests: number, trouble: number}} Bar
 * @typedef {{upstream: string, remark: string, wait: string, trouble: string, tone: string}} Replica
 * @typedef {{verdict: string, tone: string, share: string, counts: string, period: string, bars: Bar[],
 *   endings?: {ending: string, count: number}[], endings_omitted: number,
 *   replicas?: Replica[], replicas_omitted: number}} Health
 */

/** @type {(bars: Bar[]) => SVGElement[]} */
function barShapes(bars) {
  const most = Math.max(1, ...bars.map(bar => bar.requests));
  const width = 100 / bars.length;
  /** @type {(i: number, kind: string, count: number) => SVGElement} */
  const box = (i, kind, count) => {
    const height = count && Math.max(4, 100 * count / most);
    return shape("rect", {class: kind, x: `${i * width}%`, width: `${0.8 * width}%`, y: `${100 - height}%`, height: `${height}%`},
      shape("title", {}, `${number(bars[i].trouble)} of ${number(bars[i].requests)} in trouble`));
  };
  return bars.flatMap((bar, i) => [box(i, "headers", bar.requests), box(i, "malformed", bar.trouble)]);
}

/** @type {(health: Health) => void} */
export function showHealth(health) {
  setText("verdict", health.verdict);
  byID("verdict").className = `chip ${health.tone}`;
  document.title = `${health.verdict} · ssetap`;
  setText("period", health.period);
  setText("share", health.share);
  byID("share").className = health.tone;
  setText("counts", health.counts);
  byID("bars").replaceChildren(...barShapes(health.bars));
  showList(byID("endings"), health.endings ?? [], {
    key: ({ending}) => ending,
    make: ({ending}) => element("li", "", element("b", ""), ` ${ending}`),
    fill: (row, {count}) => write(row.children[0], number(count)),
  });
  setText("ending-note", health.endings_omitted ? `${number(health.endings_omitted)} more not shown` : "");
}

/** @type {(replica: Replica) => HTMLElement} */
function replicaRow({upstream}) {
  const name = upstream ? element("a", "", upstream) : element("span", "", "not known yet");
  if (upstream) name.setAttribute("href", `#${new URLSearchParams({replica: upstream})}`);
  return element("tr", "", element("td", "", name, element("span", "chip warning")), element("td", "number"), element("td", ""));
}

/** @type {(row: HTMLElement, replica: Replica) => void} */
function fillReplica(row, replica) {
  const [name, wait, trouble] = row.children;
  write(name.children[1], replica.remark);
  write(wait, replica.wait);
  write(trouble, replica.trouble);
  trouble.className = `number ${replica.tone}`;
}

/** While the lists are held, the rows stay as they are and only their figures change. @type {(health: Health, held: boolean) => void} */
export function showReplicas({replicas = [], replicas_omitted}, held) {
  if (!held) {
    showList(byID("replicas"), replicas, {key: replica => replica.upstream, make: replicaRow, fill: fillReplica});
    setText("replica-note", replicas_omitted ? `worst first; ${number(replicas_omitted)} more not shown` : "worst first");
    return;
  }
  for (const row of /** @type {HTMLCollectionOf<HTMLElement>} */ (byID("replicas").children)) {
    const replica = replicas.find(({upstream}) => upstream === row.dataset.key);
    if (replica) fillReplica(row, replica);
  }
}
