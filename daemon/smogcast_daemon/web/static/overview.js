// All stations, on the map and in a list that has the worst first.
import { badge, html, put, toggle } from "./dom.js";
import { stationName, t } from "./format.js";
import { coverage, map } from "./map.js";

const SEARCH_FROM = 9;

export function overview(page) {
  const shown = page.choices.map;
  const ranked = [...page.stations].sort((a, b) =>
    Boolean(b.alert) - Boolean(a.alert) || (b.index[shown]?.step ?? 0) - (a.index[shown]?.step ?? 0));
  const list = html("div", { id: "station-list", role: "radiogroup", "aria-label": t.stations });
  const fill = () => {
    const words = page.search.toLowerCase().split(" ");
    const found = ranked.filter(({ name, code }) => words.every((word) => `${name} ${code}`.toLowerCase().includes(word)));
    put(list, found.length ? found.map((station) => row(page, station)) : html("p", { class: "muted" }, t.noMatch));
  };
  const search = (event) => {
    page.search = event.target.value;
    fill();
  };
  fill();
  return [
    html("div", { class: "heading" },
      html("h2", { id: "overview-title" }, t.stations, " ", html("span", { class: "muted" }, ranked.length)),
      toggle("map", t.mapShows, [["now", t.now], ["peak", t.next24]], shown, (value) => page.choose("map", value))),
    map(page),
    html("ul", { class: "legend" },
      ranked.some((station) => station.alert) && html("li", null, `▲ ${t.alertStands}`),
      ranked.some(coverage) && html("li", null, html("i", { class: "swatch moderate incomplete" }), t.incomplete)),
    ranked.length >= SEARCH_FROM &&
      html("input", { id: "search", type: "search", placeholder: t.search, "aria-label": t.search, value: page.search, oninput: search }),
    html("p", { class: "columns", "aria-hidden": "true" }, html("span", null, t.now), html("span", null, t.hours24)),
    list,
  ];
}

function row(page, station) {
  const { now, peak } = station.index;
  const said = (reading) => (reading ? `${reading.step} ${t.classes[reading.class]}` : "–");
  const remarks = [t.severities[station.alert], coverage(station) && t.incomplete];
  const label = `${stationName(station)}. ${t.now}: ${said(now)}. ${t.next24}: ${said(peak)}. ${remarks.filter(Boolean).join(". ")}`;
  return html("label", null,
    html("input", {
      type: "radio", name: "station", id: `station-${station.code}`, "aria-label": label,
      checked: station.code === page.station.code, onchange: () => page.choose("station", station.code),
    }),
    html("span", { class: "name" }, stationName(station)),
    station.alert && html("span", { class: "flag", title: t.severities[station.alert] }, "▲"),
    badge(now, coverage(station)), badge(peak, coverage(station)));
}
