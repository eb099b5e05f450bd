// The bar above the page, and the sources below it.
import { html, svg, toggle } from "./dom.js";
import { dayAndClock, language, stationName, t } from "./format.js";

export function header(page) {
  const dark = () => (page.choices.theme ? page.choices.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  return [
    html("div", { class: "brand" },
      html("img", { src: "static/icon.svg", alt: "" }),
      html("strong", null, "Smogcast"),
      html("span", null, t.tagline)),
    html("p", { id: "freshness" }),
    page.stations.length > 1 && stationPicker(page),
    html("div", { class: "preferences" },
      toggle("lang", t.language, [["en", "EN"], ["nl", "NL"]], language, (code) => page.choose("lang", code)),
      html("button", { id: "theme", "aria-label": t.otherTheme, title: t.otherTheme, onclick: () => page.choose("theme", dark() ? "light" : "dark") },
        svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" },
          svg("circle", { cx: 10, cy: 10, r: 8 }), svg("path", { d: "M10 2a8 8 0 0 1 0 16z" })))),
  ];
}

function stationPicker(page) {
  const byName = [...page.stations].sort((a, b) => stationName(a).localeCompare(stationName(b), t.locale, { numeric: true }));
  return html("select", { id: "station-picker", "aria-label": t.station, onchange: (event) => page.choose("station", event.target.value) },
    byName.map((station) => html("option", { value: station.code, selected: station.code === page.station.code }, stationName(station))));
}

export function footer({ status }) {
  const feed = ({ name, ok, newest_data_at: newest, message }) =>
    html("li", { class: ok ? "" : "failing" },
      `${ok ? "✓" : "✕"} ${t.feeds[name] ?? name}: ${ok ? t.feedOk : t.feedDown}`,
      newest && ` (${dayAndClock(newest)})`,
      !ok && html("span", { lang: "en" }, ` ${message}`));
  return [
    html("div", { class: "links" },
      status.issued_at && html("a", { class: "button", href: "api/v1/forecast.csv", download: true }, t.download),
      html("a", { href: "api/v1/" }, "JSON API"),
      html("a", { href: "metrics" }, "Prometheus")),
    html("div", null,
      html("p", null, html("strong", null, t.disclaimer)),
      html("p", null, html("span", { lang: "en" }, status.credits), ` ${t.mapCredit}`),
      html("p", null, `Smogcast ${status.version}. ${t.model}: ${status.model.name}`, status.weather && `, ${t.weathers[status.weather]}`, "."),
      html("ul", { class: "feeds" }, status.feeds.map(feed))),
  ];
}
