// One chart for each pollutant: the measured hours flowing into the forecast.
import { canvas, html, line, linear, put, rem, svg, ticks } from "./dom.js";
import { FORMULAS, HOUR, clock, hourSpan, number, percent, ruleLevel, t, time, weekday } from "./format.js";

const POLLUTANTS = ["NO2", "O3", "PM10", "PM25"];
// A level further above the values than this would flatten the curves, so it is named but not drawn.
const LEVEL_REACH = 1.4;
const MOVES = { ArrowLeft: -1, ArrowRight: 1, PageUp: -6, PageDown: 6, Home: -Infinity, End: Infinity };

export function charts(page) {
  const key = (kind, text) => html("li", null, html("i", { class: `key ${kind}` }), text);
  return [
    POLLUTANTS.map((name) => card(page, name)),
    html("ul", { class: "legend" },
      key("measured", t.measured), key("forecast", t.forecast), key("band", t.band), key("level", t.alertLevel)),
  ];
}

function card({ station, status }, name) {
  const series = station.series[name];
  const title = html("h2", null, t.pollutants[name], " ", html("span", { class: "muted" }, `${FORMULAS[name]} · µg/m³`));
  if (!series) return html("article", { class: "card absent" }, title, html("p", { class: "muted" }, t.notHere));
  const hours = [
    ...station.measured_at.map((at, n) => ({ at: time(at), measured: series.measured[n] })),
    ...(series.tier ? station.valid_at : []).map((at, n) => ({ at: time(at), low: series.p10[n], middle: series.p50[n], high: series.p90[n] })),
  ];
  const rules = status.rules.filter((rule) => rule.pollutant === name && rule.name in station.probabilities);
  rules.sort((a, b) => a.level - b.level);
  // Instruments can read below zero in clean air, which would only puzzle as a headline.
  const figure = (label, value) => html("span", null, `${label} `, html("strong", null, value < 0 ? "≈ 0" : number(value)));
  return html("article", { class: "card", "data-pollutant": name },
    html("div", { class: "heading" }, title,
      html("p", { class: "figures" },
        figure(t.latest, series.measured.findLast((value) => value != null)),
        series.tier && figure(t.peak, Math.max(...series.p50)))),
    caveat(series),
    chart(name, hours, rules, station.probabilities));
}

function caveat({ tier, input_age_hours: age }) {
  const text = t.tiers[tier]?.(age) ?? (tier && age >= 3 && t.inputAge(age));
  return text && html("p", { class: "caveat" }, text);
}

function chart(name, hours, rules, probabilities) {
  const firstForecast = hours.findIndex((hour) => "middle" in hour);
  const tip = html("output", { class: "tip", hidden: true });
  const cursor = svg("g", { class: "cursor" });
  let x, y, current = null;

  function point(n) {
    current = n == null ? null : Math.min(Math.max(n, 0), hours.length - 1);
    const hour = hours[current];
    tip.hidden = !hour;
    if (!hour) return put(cursor);
    const [left, value] = [x(hour.at - HOUR / 2), hour.measured ?? hour.middle];
    put(cursor, svg("line", { x1: left, x2: left, y1: 0, y2: y(0) }), value != null && svg("circle", { cx: left, cy: y(value), r: rem() / 4 }));
    put(tip, html("span", null, hourSpan(hour.at)),
      html("strong", null, value == null ? t.noValue : `${"middle" in hour ? t.forecast : t.measured} ${number(value)} µg/m³`),
      "middle" in hour && html("span", null, `${t.band}: ${number(hour.low)}–${number(hour.high)}`));
    const beside = current > hours.length / 2 ? left - tip.offsetWidth - rem() / 2 : left + rem() / 2;
    tip.style.left = `${Math.min(Math.max(beside, 0), box.clientWidth - tip.offsetWidth)}px`;
  }

  function follow(event) {
    const [first, last] = [x(hours[0].at - HOUR / 2), x(hours.at(-1).at - HOUR / 2)];
    point(Math.round(linear([first, last], [0, hours.length - 1])(event.clientX - box.getBoundingClientRect().left)));
  }

  function step(event) {
    if (event.key === "Escape") point(null);
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    point(current == null ? firstForecast : current + MOVES[event.key]);
  }

  function draw(width, height) {
    const values = hours.map((hour) => hour.measured ?? hour.high ?? 0);
    const highest = Math.max(...values, 10);
    const lowestLevel = rules[0]?.level ?? Infinity;
    const top = 1.12 * (lowestLevel <= highest * LEVEL_REACH ? Math.max(highest, lowestLevel) : highest);
    x = linear([hours[0].at - HOUR, hours.at(-1).at], [2 * rem(), width]);
    y = linear([Math.min(...values, 0), top], [height - 1.4 * rem(), 1.2 * rem()]);
    const at = (hour, value) => (value == null ? null : [x(hour.at - HOUR / 2).toFixed(1), y(value).toFixed(1)]);
    const path = (kind, points, end = "") => svg("path", { class: kind, d: line(points) + end });
    const future = firstForecast < 0 ? [] : hours.slice(firstForecast);
    const last = hours[firstForecast - 1];
    const join = last?.measured == null ? [] : [at(last, last.measured)];
    const along = (field) => future.map((hour) => at(hour, hour[field]));
    const levelText = (rule) => ruleLevel(rule) + chance(probabilities[rule.name]);
    return [
      svg("svg", { width, height, "aria-hidden": "true" },
        future.length > 0 && futureZone(x(future[0].at - HOUR), width, height - 1.4 * rem()),
        ticks(top, 3).map((value) => [
          svg("line", { class: "grid", x1: 2 * rem(), x2: width, y1: y(value), y2: y(value) }),
          svg("text", { class: "tick end", x: 1.7 * rem(), y: y(value), dy: "0.35em" }, number(value)),
        ]),
        timeAxis(hours, x, width, height),
        future.length > 0 && [
          path("band", [...join, ...along("high"), ...along("low").reverse()], "z"),
          path("forecast", [...join, ...along("middle")]),
        ],
        path("measured", hours.map((hour) => at(hour, hour.measured))),
        levelLines(rules.filter((rule) => rule.level <= top), levelText, y, width),
        lowestLevel > top && rules.length > 0 &&
          svg("text", { class: "tick", x: 2 * rem(), y: 0.8 * rem() }, `↑ ${t.alertLevel} ${levelText(rules[0])}`),
        cursor),
      tip,
    ];
  }

  const box = canvas({
    class: "chart", id: `chart-${name}`, tabindex: 0, role: "application", "aria-label": t.chartHelp(t.pollutants[name]),
    onpointermove: follow, onpointerdown: follow, onkeydown: step, onblur: () => point(null),
    onpointerleave: (event) => event.pointerType === "mouse" && point(null),
  }, draw);
  return box;
}

// A few hundred paths cannot promise certainty.
const chance = (share) => (share >= 0.05 ? ` · ${t.chance(share > 0.95 ? "> 95%" : percent(share))}` : "");

const futureZone = (left, right, bottom) => [
  svg("rect", { class: "future", x: left, y: 0, width: right - left, height: bottom, rx: rem() / 4 }),
  svg("text", { class: "tick", x: left + 0.4 * rem(), y: 0.9 * rem() }, t.forecast),
];

function levelLines(rules, text, y, width) {
  let below = Infinity;
  return rules.map((rule) => {
    const level = y(rule.level);
    const hasRoom = below - level >= rem();
    if (hasRoom) below = level;
    return [
      svg("line", { class: "level", x1: 2 * rem(), x2: width, y1: level, y2: level }),
      hasRoom && svg("text", { class: "level-label", x: 2.2 * rem(), y: level - 0.3 * rem() }, text(rule)),
    ];
  });
}

function timeAxis(hours, x, width, height) {
  return hours.map(({ at }) => {
    const label = { "00:00": weekday(at), "12:00": "12:00" }[clock(at)];
    const isMidnight = label !== "12:00";
    return label && x(at) < width - 1.1 * rem() && [
      isMidnight && svg("line", { class: "grid", x1: x(at), x2: x(at), y1: 1.2 * rem(), y2: height - rem() }),
      svg("text", { class: `tick middle ${isMidnight ? "day" : ""}`, x: x(at), y: height - 0.2 * rem() }, label),
    ];
  });
}
