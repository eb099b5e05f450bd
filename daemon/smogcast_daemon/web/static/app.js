// Keeps the page in step with the daemon. The user's choices live in the address, so a bookmark keeps them.
import { answer } from "./answer.js";
import { charts } from "./charts.js";
import { put } from "./dom.js";
import { setLanguage, stationName, time } from "./format.js";
import { footer, header } from "./frame.js";
import { freshness, notices } from "./notices.js";
import { overview } from "./overview.js";
import { scorecard } from "./scorecard.js";

const POLL_MS = 20e3;
const RETRY_MS = 4e3;
const TIMEOUT_MS = 10e3;

const address = new URL(location);
const asked = (name, allowed) => allowed.find((value) => value === address.searchParams.get(name));

const page = {
  choices: {
    station: address.searchParams.get("station")?.toUpperCase(),
    lang: asked("lang", ["en", "nl"]) ?? (navigator.language.startsWith("nl") ? "nl" : "en"),
    theme: asked("theme", ["light", "dark"]),
    map: asked("map", ["now"]) ?? "peak",
    days: asked("days", ["30"]) ?? "7",
  },
  search: "",
  status: null,
  stations: [],
  station: null,
  scorecard: null,
  offline: false,
  answeredAt: null,
  /** The daemon's clock, which runs on here while the daemon is gone. */
  now: () => time(page.status.now) + (page.status.mode === "live" ? Date.now() - page.answeredAt : 0),
  choose(name, value) {
    page.choices[name] = value;
    address.searchParams.set(name, value);
    history.replaceState(null, "", address);
    if (name === "station") refresh();
    else render();
  },
};

async function get(path) {
  const reply = await fetch(`api/v1/${path}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!reply.ok) throw new Error(`${path}: ${reply.status}`);
  return reply.json();
}

const edition = (status) => `${status.edition} ${page.choices.station}`;

async function content() {
  const { stations } = await get("stations");
  const code = (stations.find((station) => station.code === page.choices.station) ?? stations[0])?.code;
  const path = `stations/${encodeURIComponent(code)}`;
  const [station, scores] = code ? await Promise.all([get(path), get(`${path}/scorecard`)]) : [];
  return { stations, station, scorecard: scores };
}

let timer, shown, latestRefresh = 0;

async function refresh() {
  clearTimeout(timer);
  const turn = ++latestRefresh;
  let news;
  try {
    const status = await get("status");
    // A wall screen outlives an upgrade of the daemon.
    if (page.status && status.version !== page.status.version) location.reload();
    news = { status, answeredAt: Date.now(), offline: false, ...(edition(status) !== shown && (await content())) };
  } catch {
    news = { offline: true };
  }
  if (turn !== latestRefresh) return;
  const changed = "stations" in news || news.offline !== page.offline;
  Object.assign(page, news);
  timer = setTimeout(refresh, page.offline || !page.status.issued_at ? RETRY_MS : POLL_MS);
  if (!page.offline) shown = edition(page.status);
  if (changed) render();
  else renderAges();
}

function show(id, children) {
  put(document.getElementById(id), children).hidden = !children;
}

function renderAges() {
  const box = document.getElementById("notices");
  const fresh = put(box.cloneNode(), notices(page));
  // A screen reader would read the same notices out again at every poll.
  if (fresh.textContent !== box.textContent) put(box, [...fresh.children]);
  put(document.getElementById("freshness"), freshness(page));
  document.body.classList.toggle("outdated", page.offline || Boolean(page.status?.stale));
}

function render() {
  const focused = document.activeElement?.id;
  const listScroll = document.getElementById("station-list")?.scrollTop;
  setLanguage(page.choices.lang);
  document.documentElement.lang = page.choices.lang;
  document.documentElement.dataset.theme = page.choices.theme ?? "";
  document.title = page.station ? `${stationName(page.station)} · Smogcast` : "Smogcast";
  show("top", header(page));
  show("answer", page.station && answer(page));
  show("charts", page.station && charts(page));
  show("overview", page.station && overview(page));
  show("scorecard", page.station && scorecard(page));
  show("sources", page.status && footer(page));
  renderAges();
  document.getElementById("station-list")?.scrollTo(0, listScroll);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

render();
refresh();
// A sleeping phone runs no timers.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
