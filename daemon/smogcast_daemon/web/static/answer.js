// What most people come for: the index now and next, the alerts, and when to go out.
import { badge, html } from "./dom.js";
import { FORMULAS, HOUR, capital, clock, hourSpan, language, longDay, span, stationName, t, time, weekday } from "./format.js";
import { coverage } from "./map.js";

const TOP_STEP = 11;
const POOR_FROM = 7;
const CLASSES = { good: "1–3", moderate: "4–6", insufficient: "7–8", bad: "9–10", very_bad: "11" };

export function answer(page) {
  const { station } = page;
  const { index } = station;
  return [
    html("div", { class: "heading" },
      html("h1", { id: "station-name" }, stationName(station)),
      html("p", { class: "muted" }, [station.code, t.kinds[station.kind]].filter(Boolean).join(" · ")),
      alertSummary(page)),
    html("div", { class: "tiles" },
      reading(t.now, index.now, t.notMeasured, station),
      reading(t.worst, index.peak, t.noForecast, station),
      station.cleanest && cleanest(station.cleanest)),
    station.pollutants.length > 0 && index.lacking.length > 0 && html("p", { class: "caveat" },
      t.lacking(new Intl.ListFormat(t.locale, { type: "disjunction" }).format(index.lacking.map((name) => FORMULAS[name])))),
    station.alert && html("div", { id: "alerts" }, station.alerts.map(alert)),
    index.peak ? hourly(page) : html("p", { class: "muted" }, t.noStationForecast),
  ];
}

function alertSummary({ station, stations, status }) {
  const elsewhere = stations.filter((other) => other.alert && other.code !== station.code).length;
  if (station.alert) return html("a", { class: "chip raised", href: "#alerts" }, `▲ ${t.severities[station.alert]}`);
  if (elsewhere) return html("a", { class: "chip raised", href: "#overview" }, `▲ ${t.alertsElsewhere(elsewhere)}`);
  const known = status.issued_at && !status.stale && !status.failed_steps.includes("alerts");
  return known && html("p", { class: "chip" }, `✓ ${t.noAlerts}`);
}

const alert = ({ severity, text }) =>
  html("div", { class: `alert ${severity}` },
    html("strong", { class: "severity" }, `▲ ${t.severities[severity]}`),
    html("p", null, html("strong", null, text[language].level), ` ${text[language].detail.replaceAll(" µg", "\u00a0µg")}`,
      html("span", { class: "what-to-do" }, text[language].advice)));

function reading(title, value, absent, station) {
  return html("div", { class: "tile" },
    html("h2", null, title),
    html("div", { class: "reading" },
      badge(value, "large"),
      value
        ? html("p", null,
            html("strong", null, capital(t.classes[value.class])),
            html("span", { class: "muted" }, `${FORMULAS[value.pollutant]} · ${hourSpan(value.at)}`))
        : html("p", { class: "muted" }, absent)),
    value && html("p", { class: "advice" }, coverage(station) && value.step < POOR_FROM ? t.mayBeHigher : t.advice[value.class]));
}

const cleanest = (hours) =>
  html("div", { class: "tile" },
    html("h2", null, t.cleanest),
    html("div", { class: "reading" },
      badge(hours, "large"),
      html("p", null,
        html("strong", null, `${clock(hours.from)}–${clock(hours.to)}`),
        html("span", { class: "muted" }, `★ ${capital(longDay(hours.from))} · ${t.classes[hours.class]}`))),
    html("p", { class: "advice" }, hours.step < POOR_FROM ? t.cleanestUse : t.neverClean));

function hourly(page) {
  const { index, cleanest: best } = page.station;
  const bar = (hour) => {
    const [start, end] = [time(hour.at) - HOUR, time(hour.at)];
    const isBest = start >= time(best.from) && end <= time(best.to);
    const label = `${span(start, end)}: ${hour.step}, ${t.classes[hour.class]}`;
    const column = html("span", { class: `bar ${hour.class}` }, html("b", null, hour.step));
    column.style.setProperty("--share", hour.step / TOP_STEP);
    const startHour = clock(start).slice(0, 2);
    return html("li", { class: `${isBest ? "best" : ""} ${end <= page.now() ? "past" : ""}`, title: label, "aria-label": label },
      html("span", { class: "column", "aria-hidden": "true" }, column),
      html("span", { class: `hour ${startHour % 3 ? "minor" : ""}`, "aria-hidden": "true" }, startHour));
  };
  const hours = (day) => index.hourly.filter((hour) => hour.at > day.from && hour.at <= day.to);
  const group = (day) => {
    const element = html("ol", { "aria-label": weekday(day.from) }, hours(day).map(bar));
    element.style.flexGrow = hours(day).length;
    return element;
  };
  return html("div", { class: "hourly" },
    html("div", { class: "heading" },
      html("h2", null, t.hourly),
      html("ul", { class: "legend", "aria-label": t.scale },
        Object.entries(CLASSES).map(([name, steps]) => html("li", null, html("i", { class: `swatch ${name}` }), `${steps} ${t.classes[name]}`)))),
    html("div", { class: "bars" }, index.days.map(group)),
    html("ul", { class: "days" }, index.days.map(dayLabel)));
}

function dayLabel(day) {
  const bounds = [clock(day.from) !== "00:00" && t.from(clock(day.from)), clock(day.to) !== "00:00" && t.until(clock(day.to))];
  const extent = day.partial ? `${bounds.filter(Boolean).join(" ")} (${t.partDay})` : `(${t.wholeDay})`;
  return html("li", null, html("strong", null, capital(longDay(day.from))), ` ${extent}: ${t.upTo}\u00a0${day.step}`);
}
