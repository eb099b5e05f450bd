// Whatever should make a reader trust the numbers less, in bars that stay on screen.
import { html } from "./dom.js";
import { ago, clock, date, dayAndClock, t, time } from "./format.js";

const notice = (kind, [title, text], lang) =>
  html("p", { class: `notice ${kind}` }, html("strong", null, title), " ", html("span", { lang }, text));

const isOld = (page, moment) => page.now() - time(moment) >= page.status.stale_after_seconds * 1e3;

export function notices(page) {
  const { status, station } = page;
  const offline = page.offline && notice("danger", t.offline(page.answeredAt && dayAndClock(page.answeredAt)));
  if (!status) return [offline];
  const tiers = Object.values(station?.series ?? {}).map((series) => series.tier);
  return [
    offline,
    status.mode === "demo" && notice("unreal", t.demo),
    status.mode === "replay" && notice("unreal", t.replay(`${date(status.now)}, ${clock(status.now)}`)),
    !status.issued_at && notice("danger", [t.noForecast, status.reason], "en"),
    status.issued_at && isOld(page, status.issued_at) && notice("danger", t.staleForecast(ago(status.issued_at, page.now()))),
    status.issued_at && station && measurementNotice(page),
    status.failed_steps.includes("alerts") && notice("danger", t.alertsFailed),
    tiers.includes("baseline") ? notice("caution", t.baseline) : status.weather === "none" && notice("caution", t.noWeather),
  ];
}

function measurementNotice(page) {
  const newest = page.station.last_measured_at;
  if (!newest) return notice("danger", t.noMeasurements);
  return isOld(page, newest) && !isOld(page, page.status.issued_at) && notice("danger", t.staleMeasurements(ago(newest, page.now())));
}

export function freshness(page) {
  const [issued, newest] = [page.status?.issued_at, page.station?.last_measured_at];
  if (!issued) return [];
  const doubtful = page.offline || isOld(page, issued) || !newest || isOld(page, newest);
  return html("span", { class: doubtful ? "doubtful" : "" },
    html("strong", null, t.issued(dayAndClock(issued))), newest && ` · ${t.measuredAgo(ago(newest, page.now()))}`);
}
