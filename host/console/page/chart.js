// Draws series over time.
import { el, fill, svg } from "./dom.js";
import { clipped, count } from "./format.js";
import { MOST_SERIES } from "./series.js";

const HEIGHT = 176;
const MARGIN = { top: 10, right: 8, bottom: 24 };
const FEW_POINTS = 12;
const DAY_MS = 86_400_000;

const extent = (numbers) =>
  numbers.reduce(([low, high], n) => [Math.min(low, n), Math.max(high, n)], [Infinity, -Infinity]);

/** Round values that span the given ones. */
function ticksFor(values) {
  let [low, high] = extent(values);
  if (high - low <= Math.abs(high) * 1e-9) [low, high] = [Math.min(low, 0), high < 0 ? 0 : high || 1];
  const rough = Math.max(high / 4 - low / 4, values.every(Number.isInteger) ? 1 : 1e-300);
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10(rough)))
    .find((each) => each >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) =>
    Number(((first + i) * step).toPrecision(12)),
  );
}

const tickText = (value) =>
  Math.abs(value) >= 1e15
    ? value.toExponential()
    : Math.abs(value) >= 1e4 && Number.isInteger(value)
      ? count(value)
      : String(value);

function timeText(time, span) {
  const text = new Date(time).toISOString();
  return span > DAY_MS ? text.slice(0, 16).replace("T", " ") : text.slice(11, span < 3000 ? 23 : 19);
}

function marks({ points, scattered }, index, x, y) {
  const places = points.map(([time, value]) => `${x(time).toFixed(1)} ${y(value).toFixed(1)}`);
  // A line through several values of one moment would suggest an order that they lack.
  const joined = !scattered && new Set(points.map(([time]) => time)).size * 2 > points.length;
  const dotted = joined && points.length > FEW_POINTS ? places.slice(-1) : places;
  return svg(
    "g",
    { class: `series series-${index}` },
    joined && svg("path", { class: "line", d: `M${places.join("L")}` }),
    svg("path", { class: "dots", d: [...new Set(dotted)].map((place) => `M${place}h0`).join("") }),
  );
}

function legend(shown, all) {
  const entries = shown.map(({ name }, i) => name && el("li", { class: `series-${i}` }, clipped(name, 40)));
  const rest = all.length - shown.length;
  return el(
    "ul",
    { class: "legend" },
    entries,
    rest > 0 && el("li", { class: "rest" }, `${count(rest)} more not drawn`),
  );
}

export function drawChart(host, all, measure) {
  const shown = all.slice(0, MOST_SERIES);
  const points = shown.flatMap((series) => series.points);
  const ticks = points.length ? ticksFor(points.map(([, value]) => value)) : [];
  if (!ticks.length || !Number.isFinite(ticks.at(-1) - ticks[0])) return fill(host);

  const width = Math.max(host.clientWidth, 200);
  const left = 12 + 7 * Math.max(...ticks.map((tick) => tickText(tick).length));
  const right = width - MARGIN.right;
  const bottom = HEIGHT - MARGIN.bottom;
  const [start, end] = extent(points.map(([time]) => time));
  const x = (time) => (end > start ? left + ((time - start) / (end - start)) * (right - left) : right);
  const y = (value) => bottom - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (bottom - MARGIN.top);
  const times = [
    [end, "end"],
    end > start && [start, "start"],
    end > start && width > 420 && [(start + end) / 2, "middle"],
  ];

  const picture = svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": `${measure} over time` },
    ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${left} ${Math.round(y(tick)) + 0.5}H${right}` }),
      svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, tickText(tick)),
    ]),
    times
      .filter(Boolean)
      .map(([time, anchor]) =>
        svg("text", { x: x(time), y: HEIGHT - 6, "text-anchor": anchor }, timeText(time, end - start)),
      ),
    shown.map((series, index) => marks(series, index, x, y)),
  );
  return fill(host, picture, legend(shown, all));
}
