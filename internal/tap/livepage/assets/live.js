// @ts-check
// Asks the tap once a second, and shows its answer. Only Pause holds the verdict.
import {appendCards, knownSerials, learnCards, showCards, shownSerials} from "./cards.js";
import {byID, number, setText} from "./dom.js";
import {filters, offer, watchFilters} from "./filters.js";
import {showHealth, showReplicas} from "./health.js";
import {holdReason, isPaused} from "./hold.js";
import {showOpen} from "./open.js";

/**
 * @typedef {{started: string, waiting: number, open: number, stalled: number, ended: number,
 *   health: import("./health.js").Health, silent?: import("./open.js").Open[], open_matches: number,
 *   order?: number[], cards?: import("./cards.js").Card[], matches: number, kept: number,
 *   models?: string[], replicas?: string[]}} View
 */

const refreshMillis = 1000, timeoutMillis = 5000, noticeMillis = 5 * 60 * 1000;
/** The most ended requests that the tap sends at once. */
const mostCards = 240;

/** How many ended requests to ask for, or 0 for the tap's default. */
let limit = 0;
/** Whether the reader has asked for something else, which is then shown even in a page that is held. */
let asked = true;
/** Counts the requests to the tap, so that the answer to an outdated one is dropped. */
let turn = 0;
let timer = 0, noticeTimer = 0;
let lastAnswer = new Date();
/** When the tap that last answered had started. */
let started = "";

/** @type {(view: View) => void} */
function showTotals(view) {
  for (const name of /** @type {const} */ (["waiting", "open", "stalled", "ended"])) setText(name, number(view[name]));
  byID("stalled").classList.toggle("warning", view.stalled > 0);
}

/** @type {(view: View) => void} */
function showOpenList({silent = [], open_matches, waiting, open}) {
  showOpen(silent);
  const cut = silent.length < open_matches;
  setText("open-note", cut ? `the ${silent.length} of ${number(open_matches)} silent longest` : "longest silence first");
  setText("no-open", waiting + open ? `None of the ${number(waiting + open)} open requests matches.` : "No request is open.");
  byID("no-open").hidden = silent.length > 0;
  byID("open-list").classList.toggle("folded", silent.length === 0 && filters().size > 0);
}

/** Says what the list of ended requests holds, given how many match in all. @type {(matches: number, kept: number) => void} */
function describeCards(matches, kept) {
  const shown = shownSerials().length;
  const notable = filters().has("state") || filters().has("find") ? "" : ": in trouble, unknown, retried, 1\u00a0s or slower, and the latest";
  setText("ended-note", kept ? `${number(matches)} of ${number(kept)} kept${notable}` : "");
  const none = kept ? "No request that this tap has kept matches." : "No request has ended yet.";
  setText("no-recent", shown ? `${number(matches - shown)} older not shown.` : none);
  byID("no-recent").hidden = shown > 0 && shown >= matches;
  byID("more").hidden = shown >= Math.min(matches, mostCards);
}

/** @type {(view: View) => void} */
function noticeRestart(view) {
  if (started && started !== view.started) {
    setText("notice", `ssetap restarted at ${new Date(view.started).toLocaleTimeString()}. Earlier requests are gone from this page.`);
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => setText("notice", ""), noticeMillis);
  }
  started = view.started;
}

/** @type {(view: View) => void} */
function show(view) {
  noticeRestart(view);
  learnCards(view.order ?? [], view.cards ?? []);
  offer("model", view.models ?? []);
  offer("replica", view.replicas ?? []);
  const reason = holdReason();
  const held = reason !== "" && !asked;
  setText("held", reason);
  document.body.classList.toggle("paused", isPaused());
  if (isPaused() && !asked) {
    document.title = "Paused · ssetap";
    return;
  }
  showTotals(view);
  showHealth(view.health);
  showReplicas(view.health, held);
  if (!held) {
    showOpenList(view);
    showCards();
    describeCards(view.matches, view.kept);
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

/** Returns null if the tap did not answer. @type {(more: Record<string, string>) => Promise<View | null>} */
async function fetchView(more) {
  const query = new URLSearchParams([...filters(), ...Object.entries(more)]);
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
  const view = await fetchView({have: knownSerials().join(" "), ...(limit ? {limit: String(limit)} : {})});
  if (mine !== turn) return;
  timer = setTimeout(refresh, refreshMillis);
  showContact(view !== null);
  if (view) show(view);
}

/** Adds the requests that are older than those shown, however many have ended since. @returns {Promise<void>} */
async function showMore() {
  const shown = shownSerials(), filtered = String(filters());
  const view = await fetchView({before: String(shown.at(-1))});
  if (!view || String(filters()) !== filtered || shownSerials().at(-1) !== shown.at(-1)) return;
  appendCards(view.cards ?? []);
  limit = shownSerials().length;
  describeCards(shown.length + view.matches, view.kept);
  // An answer that is on its way was asked for with the lower limit.
  refresh();
}

watchFilters(() => {
  limit = 0;
  asked = true;
  refresh();
});
byID("more").addEventListener("click", showMore);
byID("pause").addEventListener("change", refresh);
document.addEventListener("visibilitychange", refresh);
refresh();
