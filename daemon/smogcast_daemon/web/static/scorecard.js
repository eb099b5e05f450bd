// How the forecasts for the chosen station have done.
import { canvas, html, line, linear, rem, svg, ticks, toggle } from "./dom.js";
import { FORMULAS, number, percent, ruleLevel, t } from "./format.js";

const CURVES = { persistence_rmse: "persistence", yesterday_rmse: "yesterday", rmse: "forecast" };

export function scorecard(page) {
  const period = page.scorecard.periods.find(({ days }) => `${days}` === page.choices.days);
  const scored = Object.entries(period?.pollutants ?? {});
  const key = (kind, text) => html("li", null, html("i", { class: `key ${kind}` }), text);
  return [
    html("div", { class: "heading" },
      html("h2", { id: "scorecard-title" }, t.scorecard),
      toggle("days", t.period, [["7", t.days(7)], ["30", t.days(30)]], page.choices.days, (days) => page.choose("days", days))),
    html("p", { class: "muted" }, t.scorecardIntro, " ",
      !scored.length ? t.notScored : period.days_scored < period.days && t.daysScored(period.days_scored),
      page.status.weather === "perfect" && ` ${t.flattered}`),
    scored.length > 0 && [
      html("ul", { class: "legend" }, html("li", null, `${t.errorByLead}:`),
        key("forecast", "Smogcast"), key("persistence", t.persistence), key("yesterday", t.yesterday)),
      html("div", { class: "scores" }, scored.map(([name, skill]) => pollutant(name, skill))),
      alerts(period.alerts, page.status.rules),
    ],
  ];
}

function pollutant(name, skill) {
  const gain = skill.persistence_rmse ? 1 - skill.rmse / skill.persistence_rmse : null;
  const fact = (label, value) => [html("dt", null, label), html("dd", null, value)];
  return html("article", { class: "tile", "data-pollutant": name },
    html("h3", null, `${t.pollutants[name]} · ${FORMULAS[name]}`),
    gain != null && html("p", { class: gain < 0 ? "gain worse" : "gain" }, html("strong", null, percent(Math.abs(gain))), " ", gain >= 0 ? t.lessError : t.moreError),
    byLead(skill.by_lead),
    html("dl", null,
      fact(t.error, number(skill.rmse, 1)),
      fact(t.persistenceShort, number(skill.persistence_rmse, 1)),
      fact(t.yesterday, number(skill.yesterday_rmse, 1)),
      Object.entries(skill.peers).map(([peer, { rmse, own_rmse: own }]) => fact(t.peerError(peer.toUpperCase()), `${number(rmse, 1)} · ${number(own, 1)}`)),
      fact(t.bias, number(skill.bias, 1, "exceptZero")),
      fact(t.inBand, percent(skill.coverage))));
}

function byLead(errors) {
  const at = (lead) => `${lead} h: ${Object.keys(CURVES).reverse().map((field) => number(errors[field][lead - 1], 1)).join(" / ")}`;
  const label = `${t.errorByLead} (Smogcast / ${t.yesterday} / ${t.persistenceShort}). ${[1, 6, 12, 24].map(at).join("; ")}`;
  return canvas({ class: "by-lead", role: "img", "aria-label": label, title: label }, (width, height) => {
    const top = 1.1 * Math.max(...Object.keys(CURVES).flatMap((field) => errors[field]), 3);
    const x = linear([1, 24], [2 * rem(), width - 0.5 * rem()]);
    const y = linear([0, top], [height - 1.3 * rem(), 0.5 * rem()]);
    return svg("svg", { width, height },
      ticks(top, 3).map((value) => [
        svg("line", { class: "grid", x1: x(1), x2: x(24), y1: y(value), y2: y(value) }),
        svg("text", { class: "tick end", x: 1.6 * rem(), y: y(value), dy: "0.35em" }, number(value)),
      ]),
      [1, 6, 12, 18, 24].map((lead) => svg("text", { class: "tick middle", x: x(lead), y: height - 0.2 * rem() }, lead)),
      Object.entries(CURVES).map(([field, kind]) =>
        svg("path", { class: kind, d: line(errors[field].map((value, n) => (value == null ? null : [x(n + 1), y(value)]))) })));
  });
}

function alerts(tallies, rules) {
  const eventful = tallies.filter((tally) => tally.hits + tally.misses + tally.false_alarms);
  if (!eventful.length) return html("p", { class: "muted" }, t.noEvents);
  const row = (tally) => {
    const rule = rules.find(({ name }) => name === tally.rule);
    return html("tr", null,
      html("th", { scope: "row" }, rule ? `${FORMULAS[rule.pollutant]} ≥ ${ruleLevel(rule)}` : tally.rule),
      [tally.hits, tally.misses, tally.false_alarms].map((count) => html("td", null, count)));
  };
  return html("table", null,
    html("thead", null, html("tr", null, [t.alertLevel, t.hits, t.misses, t.falseAlarms].map((text) => html("th", { scope: "col" }, text)))),
    html("tbody", null, eventful.map(row)));
}
