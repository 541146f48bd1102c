// @ts-check
// Everything from the tap goes into the page as text nodes, never as markup.

/**
 * @typedef {{from: number, to: number, frames: number, output: boolean, malformed: boolean}} Run
 * @typedef {{reason: string, frame: number, offset: number, bytes: number, chunk_boundaries: number[], shape: string}} Evidence
 * @typedef {{serial: number, kind: string, record: Record<string, any>, length: number, runs: Run[], damage: number[]}} Ended
 * @typedef {{state: string, request_id: string, route: string, model: string, upstream: string, frames: number, age: number, silence: number}} Open
 * @typedef {{waiting: number, open: number, stalled: number, ended: number, silent: Open[], recent: Ended[]}} View
 */

const refreshMillis = 1000;
const longSilenceSeconds = 0.5;

/** @type {(id: string) => HTMLElement} */
const byID = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

/** @type {(tag: string, attributes: Record<string, string | number>, title?: string) => SVGElement} */
function shape(tag, attributes, title) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  if (title) made.appendChild(shape("title", {})).append(title);
  return made;
}

/** @type {(seconds: number) => string} */
const span = seconds => seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;

/** @type {(open: Open) => HTMLElement} */
function openRow(open) {
  return element("tr", "",
    element("td", "", element("span", `chip ${open.state}`, open.state)),
    ...[open.model, open.route, open.upstream, open.request_id].map(text => element("td", "", text)),
    ...[String(open.frames), span(open.age), span(open.silence)].map(text => element("td", "number", text)));
}

/** @type {(ended: Ended) => HTMLElement} */
function timeline({record, length, runs, damage}) {
  const svg = shape("svg", {role: "img", "aria-label": `${record.frames} frames over ${span(length)}`});
  /** @type {(seconds: number) => string} */
  const x = seconds => `${100 * seconds / (length || 1)}%`;
  /** @type {(kind: string, from: number, to: number, title: string) => void} */
  const band = (kind, from, to, title) => svg.append(shape("rect", {class: kind, x: x(from), width: x(Math.max(0, to - from)), height: "100%"}, title));
  /** @type {(kind: string, at: number, title: string) => void} */
  const tick = (kind, at, title) => svg.append(shape("line", {class: kind, x1: x(at), x2: x(at), y1: 0, y2: "100%"}, title));

  let last = record.headers_s ?? record.wait_s ?? 0;
  band("headers", 0, last, `waited ${span(last)} for headers`);
  for (const {from, to} of [...runs, {from: length, to: length}]) {
    if (from - last >= longSilenceSeconds) band("gap", last, from, `silent for ${span(from - last)}`);
    last = to;
  }
  for (const run of runs) {
    const kind = run.malformed ? "malformed" : run.output ? "output" : "other";
    if (run.frames > 1) band(kind, run.from, run.to, `${run.frames} frames from ${span(run.from)} to ${span(run.to)}`);
    tick(kind, run.from, `frame at ${span(run.from)}`);
  }
  for (const at of damage) tick("malformed", at, `damage at ${span(at)}`);
  return element("div", "timeline", svg, element("span", "axis", span(length)));
}

/** @type {(found: Evidence) => HTMLElement} */
function evidence(found) {
  const cuts = found.chunk_boundaries.filter(at => at > 0 && at < found.bytes);
  return element("div", "evidence",
    element("b", "", found.reason), ` in frame ${found.frame}, at byte ${found.offset}`,
    cuts.length ? `; chunks split it at ${cuts.join(", ")}` : "",
    found.shape ? element("pre", "", found.shape) : "");
}

/** @type {(ended: Ended) => string} */
function verdict({record, kind}) {
  const detail = record.skipped === "http_error" ? record.status : record.abort_cause ?? record.error_type;
  if (record.outcome !== "complete") return (record.outcome ?? record.skipped) + (detail ? `: ${detail}` : "");
  return kind === "damaged" ? "malformed" : record.stalls ? "stalled" : kind;
}

/** @type {(ended: Ended) => HTMLElement} */
function card(ended) {
  const {record} = ended;
  /** @type {[string, number | undefined][]} */
  const times = [["waited", record.wait_s], ["first output", record.first_output_s], ["longest gap", record.inter_frame_max_s], ["tap paused", record.tap_pause_s]];
  const facts = times.flatMap(([name, seconds]) => seconds === undefined ? [] : [[name, span(seconds)]]);
  if (record.frames) facts.push(["frames", String(record.frames)]);
  const where = [new Date(record.started_at).toLocaleTimeString(), record.route, record.upstream, ...Object.values(record.labels ?? {}), record.request_id];
  return element("article", "",
    element("div", "title",
      element("span", `chip ${ended.kind}`, verdict(ended)),
      element("b", "model", record.model ?? ""),
      element("span", "where", where.filter(Boolean).join(" · ")),
      element("span", "facts", ...facts.map(([name, value]) => element("span", "", name, element("b", "", value))))),
    timeline(ended),
    ...(record.evidence ?? []).map(evidence));
}

/** The cards in the page. They stay in place, so that text selected in one stays selected. @type {Map<string, HTMLElement>} */
let cards = new Map();

/** @type {(view: View) => void} */
function show(view) {
  for (const name of /** @type {const} */ (["waiting", "open", "stalled", "ended"])) {
    byID(name).textContent = String(view[name]);
    byID(name).classList.toggle("some", view[name] > 0);
  }
  byID("silent").replaceChildren(...view.silent.map(openRow));
  byID("open-note").textContent = view.silent.length < view.waiting + view.open ? `the ${view.silent.length} that have been silent longest` : "";
  byID("no-open").hidden = view.silent.length > 0;
  byID("no-recent").hidden = view.recent.length > 0;

  const before = cards;
  cards = new Map();
  for (const ended of view.recent.toReversed()) {
    const key = `${ended.serial} ${ended.record.started_at}`;
    cards.set(key, before.get(key) ?? byID("recent").insertBefore(card(ended), byID("recent").firstChild));
  }
  for (const [key, old] of before) if (!cards.has(key)) old.remove();
}

/** @returns {Promise<void>} */
async function refresh() {
  const paused = /** @type {HTMLInputElement} */ (byID("pause")).checked;
  try {
    if (!paused && !document.hidden) {
      show(await (await fetch("live.json", {signal: AbortSignal.timeout(5000)})).json());
      byID("status").textContent = "";
    }
  } catch {
    byID("status").textContent = "ssetap does not answer. This is what it last showed.";
  }
  setTimeout(refresh, refreshMillis);
}

refresh();
