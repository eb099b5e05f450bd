// The chosen language, and numbers and times in it. Times are Dutch local time, wherever the browser is.
import { TEXTS } from "./texts.js";

export const HOUR = 3600e3;
export const FORMULAS = { NO2: "NO₂", O3: "O₃", PM10: "PM10", PM25: "PM2.5", LKI: "LKI" };

export let language, t;
let formats;

export function setLanguage(code) {
  language = code;
  t = TEXTS[code];
  const format = (options) => new Intl.DateTimeFormat(t.locale, { timeZone: "Europe/Amsterdam", ...options });
  formats = {
    clock: format({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
    weekday: format({ weekday: "short" }),
    longDay: format({ weekday: "long" }),
    date: format({ day: "numeric", month: "long", year: "numeric" }),
  };
}

export const time = (moment) => new Date(moment).getTime();
export const clock = (moment) => formats.clock.format(time(moment));
export const weekday = (moment) => formats.weekday.format(time(moment));
export const longDay = (moment) => formats.longDay.format(time(moment));
export const date = (moment) => formats.date.format(time(moment));
export const dayAndClock = (moment) => `${weekday(moment)} ${clock(moment)}`;
export const span = (from, to) => `${dayAndClock(from)}–${clock(to)}`;
/** The API names each hour by its end. */
export const hourSpan = (end) => span(time(end) - HOUR, end);

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const stationName = (station) => station.name || station.code;
export const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);

export const number = (value, digits = 0, signDisplay = "negative") =>
  value == null
    ? "–"
    : value.toLocaleString(t.locale, { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay });

export function ago(moment, now) {
  const minutes = Math.max(0, Math.floor((now - time(moment)) / 60e3));
  const [count, unit] = minutes < 120 ? [minutes, "minute"] : minutes < 2880 ? [minutes / 60, "hour"] : [minutes / 1440, "day"];
  return new Intl.RelativeTimeFormat(t.locale, { style: "short" }).format(-Math.floor(count), unit);
}

export const ruleLevel = (rule) =>
  [
    number(rule.level),
    rule.average_hours > 1 && t.meanOver(rule.average_hours),
    rule.run_hours > 1 && t.inARow(rule.run_hours),
  ]
    .filter(Boolean)
    .join(", ");
