// Builds elements. Strings only ever become text nodes, so no name from a feed can turn into markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces the children, skipping those that a condition left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/** A box that `draw(width, height)` fills once its size is known, and again whenever that changes. */
export function canvas(attributes, draw) {
  const box = html("div", attributes);
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (!box.isConnected) observer.disconnect();
    else if (contentRect.width) put(box, draw(contentRect.width, contentRect.height));
  });
  observer.observe(box);
  return box;
}

export const linear = ([from, to], [start, end]) => (value) => start + ((value - from) / (to - from)) * (end - start);

/** Round numbers from 0 up to `highest`. */
export function ticks(highest, count = 4) {
  const power = 10 ** Math.floor(Math.log10(highest / count));
  const step = [1, 2, 5, 10].map((n) => n * power).find((size) => highest / size <= count + 0.5);
  return Array.from({ length: Math.floor(highest / step) + 1 }, (_, n) => n * step);
}

/** A path through [x, y] points that breaks at each null. Its round caps show a lone point as a dot. */
export const line = (points) =>
  points.map((point, n) => (point ? `${points[n - 1] ? "L" : `M${point}L`}${point}` : "")).join("");

export function toggle(name, label, choices, chosen, choose) {
  const button = ([value, text]) =>
    html("button", { id: `${name}-${value}`, "aria-pressed": `${value === chosen}`, onclick: () => choose(value) }, text);
  return html("div", { class: "toggle", role: "group", "aria-label": label }, choices.map(button));
}

export const badge = (reading, extra = "") =>
  html("span", { class: `badge ${reading?.class ?? "unknown"} ${extra}` }, reading?.step ?? "–");
