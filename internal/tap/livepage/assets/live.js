// @ts-check
// Asks the tap once a second, and shows its answer unless the page is held.
import {knownSerials, learnCards, showCards} from "./cards.js";
import {byID, element, number, setText} from "./dom.js";
import {filters, offer, watchFilters} from "./filters.js";
import {showHealth, showVerdict} from "./health.js";
import {hasSelection, holdReason, isPaused} from "./hold.js";

/**
 * @typedef {{state: string, request_id: string, route: string, model: string, upstream: string, frames: number,
 *   age: string, silence: string}} Open
 * @typedef {{waiting: number, waiting_long: number, open: number, stalled: number, ended: number,
 *   health: import("./health.js").Health,
 *   silent: Open[], open_matches: number, order: number[], cards: import("./cards.js").Card[], matches: number,
 *   kept: number, more: boolean, models: string[], replicas: string[]}} View
 */

const refreshMillis = 1000, timeoutMillis = 5000;
const header = /** @type {HTMLElement} */ (document.querySelector("header"));

/** How many ended requests to ask for, or 0 for the tap's default. */
let limit = 0;
/** Whether the reader has asked for something else, which is then shown even in a page that is held. */
let asked = true;
/** Counts the requests to the tap, so that the answer to an outdated one is dropped. */
let turn = 0;
let timer = 0;
let lastAnswer = new Date();

/** @type {(open: Open) => HTMLElement} */
function openRow(open) {
  return element("tr", "",
    element("td", "", element("span", `chip ${open.state}`, open.state)),
    element("td", "number silence", open.silence),
    element("td", "request", element("code", "id", open.request_id)),
    ...[open.model, open.route, open.upstream].map(text => element("td", "place", text)),
    ...[number(open.frames), open.age].map(text => element("td", "number detail", text)));
}

/** @type {(view: View) => void} */
function showHeader(view) {
  showVerdict(view);
  for (const name of /** @type {const} */ (["waiting", "open", "stalled", "ended"])) setText(name, number(view[name]));
  byID("stalled").classList.toggle("warn", view.stalled > 0);
}

/** @type {(view: View) => void} */
function showLists(view) {
  byID("silent").replaceChildren(...view.silent.map(openRow));
  const cut = view.silent.length < view.open_matches;
  setText("open-note", cut ? `the ${view.silent.length} of ${number(view.open_matches)} silent longest` : "longest silence first");
  setText("no-open", view.waiting + view.open ? "No open request matches." : "No request is open.");
  byID("no-open").hidden = view.silent.length > 0;
  byID("open-list").classList.toggle("folded", view.silent.length === 0 && filters().size > 0);

  showCards();
  const notable = filters().has("state") || filters().has("find") ? "" : ": in trouble, 1 s or slower, and the latest";
  setText("ended-note", view.kept ? `${number(view.matches)} of ${number(view.kept)} kept${notable}` : "");
  setText("no-recent", view.kept ? "No request that this tap has kept matches." : "No request has ended yet.");
  byID("no-recent").hidden = view.order.length > 0;
  byID("more").hidden = !view.more;
}

/** @type {(view: View) => void} */
function show(view) {
  learnCards(view.order, view.cards);
  offer("model", view.models);
  offer("replica", view.replicas);
  const held = holdReason();
  if (!hasSelection(header)) setText("held", held);
  if (asked || !isPaused() && !hasSelection(header)) showHeader(view);
  if (asked || !held) {
    showHealth(view.health);
    showLists(view);
  }
  asked = false;
}

/** @type {(answered: boolean) => void} */
function showContact(answered) {
  if (answered) lastAnswer = new Date();
  setText("status", answered ? "" : `ssetap does not answer. The last contact was at ${lastAnswer.toLocaleTimeString()}.`);
  document.body.classList.toggle("lost", !answered);
  if (!answered) document.title = "No contact · ssetap";
}

/** Returns null if the tap did not answer. @type {() => Promise<View | null>} */
async function fetchView() {
  const query = filters();
  query.set("have", knownSerials().join(" "));
  if (limit) query.set("limit", String(limit));
  try {
    const response = await fetch(`live.json?${query}`, {signal: AbortSignal.timeout(timeoutMillis)});
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}

/** It asks even while the page is paused, to notice if the tap is gone. @returns {Promise<void>} */
async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  if (document.hidden) {
    // The title must not go on giving a verdict that nothing keeps true.
    document.title = "ssetap";
    return;
  }
  const view = await fetchView();
  if (mine !== turn) return;
  timer = setTimeout(refresh, refreshMillis);
  showContact(view !== null);
  if (view) show(view);
}

/** @type {(cards: number) => void} */
function askFor(cards) {
  limit = cards;
  asked = true;
  refresh();
}

watchFilters(() => askFor(0));
byID("more").addEventListener("click", () => askFor(2 * byID("recent").childElementCount));
byID("pause").addEventListener("change", refresh);
document.addEventListener("visibilitychange", refresh);
refresh();
