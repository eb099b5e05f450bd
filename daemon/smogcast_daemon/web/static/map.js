// The stations on their coordinates. Markers that would overlap move apart, with a line back to their place.
import { canvas, rem, svg } from "./dom.js";
import { stationName, t } from "./format.js";

// In km east and south of De Bilt, like provinces.svg.
const COUNTRY = { left: -130, top: -165, right: 145, bottom: 155 };
const SMALLEST_SPAN_KM = 45;
const NUMBERS_UP_TO = 160;
const place = ({ latitude, longitude }) => [(longitude - 5.18) * 68.4, (52.1 - latitude) * 111.2];
const provinces = (attributes) => svg("use", { href: "static/provinces.svg#provinces", class: "land", ...attributes });

/** Without ozone, or without any particles, a station can show a low index in the middle of smog. */
export const coverage = ({ index: { lacking } }) =>
  lacking.includes("O3") || (lacking.includes("PM10") && lacking.includes("PM25")) ? "incomplete" : "";

export function map(page) {
  const located = page.stations.filter((station) => station.latitude != null && station.longitude != null);
  if (!located.length) return null;
  return canvas({ class: "map", role: "img", "aria-label": t.mapHelp }, (width, height) => {
    const view = fitted(located.map(place), width, height);
    const radius = rem() * (located.length > NUMBERS_UP_TO ? 0.22 : located.length > 30 ? 0.52 : 0.9);
    const markers = located.map((station) => {
      const [x, y] = view.project(place(station));
      return { station, x, y, homeX: x, homeY: y };
    });
    if (located.length <= NUMBERS_UP_TO) spread(markers, radius, width, height);
    const prominence = ({ station }) => (station.code === page.station.code ? 2 : station.alert ? 1 : 0);
    markers.sort((a, b) => prominence(a) - prominence(b));
    return svg("svg", { width, height },
      provinces({ transform: `translate(${view.project([0, 0])}) scale(${view.scale})` }),
      markers.map(({ x, y, homeX, homeY }) => svg("line", { class: "leader", x1: homeX, y1: homeY, x2: x, y2: y })),
      markers.map((at) => marker(page, at, radius, located.length <= NUMBERS_UP_TO)),
      scaleBar(view.scale, width, height),
      height / view.scale < 150 && locator(view, width, height));
  });
}

function fitted(points, width, height) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const room = (pixels, km) => (pixels - 2.8 * rem()) / Math.max(km, SMALLEST_SPAN_KM);
  const scale = Math.min(room(width, right - left), room(height, bottom - top));
  const centre = [(left + right) / 2, (top + bottom) / 2];
  return { scale, centre, project: ([x, y]) => [width / 2 + (x - centre[0]) * scale, height / 2 + (y - centre[1]) * scale] };
}

function spread(markers, radius, width, height) {
  const gap = 2 * radius + 1;
  const within = (value, size) => Math.min(Math.max(value, gap), size - gap);
  for (let round = 0; round < 120; round++) {
    markers.forEach((a, n) => {
      for (const b of markers.slice(0, n)) {
        const overlap = gap - Math.hypot(a.x - b.x, a.y - b.y);
        if (overlap <= 0) continue;
        const angle = overlap === gap ? n : Math.atan2(a.y - b.y, a.x - b.x);
        const [dx, dy] = [(Math.cos(angle) * overlap) / 2, (Math.sin(angle) * overlap) / 2];
        [a.x, a.y, b.x, b.y] = [within(a.x + dx, width), within(a.y + dy, height), b.x - dx, b.y - dy];
      }
    });
  }
}

function marker(page, { station, x, y }, radius, numbered) {
  const reading = station.index[page.choices.map];
  const chosen = station.code === page.station.code;
  const corner = radius * 0.75;
  return svg("g", {
    class: `marker ${reading?.class ?? "unknown"} ${coverage(station)}`, transform: `translate(${x} ${y})`, "data-station": station.code,
    onclick: () => page.choose("station", station.code),
  },
    svg("title", null, `${stationName(station)}: ${reading ? `${reading.step} ${t.classes[reading.class]}` : "–"}`),
    chosen && svg("circle", { class: "ring", r: radius + 0.2 * rem() }),
    svg("circle", { r: coverage(station) ? radius - 1 : radius }),
    numbered && svg("text", { dy: "0.36em", "font-size": radius * 1.15 }, reading?.step ?? "–"),
    station.alert && svg("path", { class: "flag", d: `M${corner} ${-corner * 1.7}l${corner * 0.65} ${corner * 1.1}h${-corner * 1.3}z` }));
}

function scaleBar(scale, width, height) {
  const km = [100, 50, 20, 10, 5].find((length) => length * scale <= width / 4) ?? 1;
  const [right, base] = [width - 0.7 * rem(), height - 0.7 * rem()];
  return [
    svg("path", { class: "scale-bar", d: `M${right} ${base - 4}v4h${-km * scale}v-4` }),
    svg("text", { class: "tick end", x: right - 4, y: base - 6 }, `${km} km`),
  ];
}

/** The whole country in a corner, with the part that the map shows. */
function locator({ scale, centre }, width, height) {
  const { left, top, right, bottom } = COUNTRY;
  const [across, down] = [width / scale, height / scale];
  return svg("svg", { x: 0.5 * rem(), y: 0.5 * rem(), width: 4 * rem(), height: 4.7 * rem(), viewBox: [left, top, right - left, bottom - top].join(" "), class: "locator" },
    svg("rect", { class: "sea", x: left, y: top, width: right - left, height: bottom - top, rx: 24 }),
    provinces(),
    svg("rect", { class: "window", x: centre[0] - across / 2, y: centre[1] - down / 2, width: across, height: down }));
}
