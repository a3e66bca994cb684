// Draws a `Chart` of plotting/chart.py as SVG, at the width that it has on the page.

const MARGIN = { left: 46, right: 14, top: 24, bottom: 36 };
const DASHES = { "--": "6 4", ":": "1.5 3" };
// Matplotlib's markers as regular polygons: [corners, turn in degrees].
const SHAPES = {
  s: [4, 45], D: [4, 0], "^": [3, 0], v: [3, 180], "<": [3, 270], ">": [3, 90],
  p: [5, 0], h: [6, 0], "*": [5, 180], P: [6, 30], X: [4, 20],
};
const tickText = new Intl.NumberFormat("en", { maximumSignificantDigits: 8, signDisplay: "negative" }).format;

function shape(tag, parent, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  parent.append(made);
  return made;
}

function roundTicks([low, high], most, whole) {
  const least = Math.max((high - low) / most, whole ? 1 : 0);
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].find((factor) => factor * unit >= least) * unit;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

// From values to pixels, with room for every value and every interval.
function scale(values, [from, to], { log = false, fromZero = false }) {
  const [forth, back] = log ? [Math.log, Math.exp] : [Number, Number];
  const known = values.filter((value) => value !== null).map(forth);
  let [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  const room = 0.04 * (high - low) || 0.1 * Math.abs(high) || 1;
  [low, high] = [fromZero ? 0 : low - room, high + room];
  return Object.assign((value) => from + ((to - from) * (forth(value) - low)) / (high - low), {
    ends: [low, high],
    pixels: [from, to],
    invert: (pixel) => back(low + ((high - low) * (pixel - from)) / (to - from)),
  });
}

function drawDot(svg, mark, x, y, radius) {
  const [corners, turn] = SHAPES[mark.marker] ?? [];
  if (!corners) return shape("circle", svg, { cx: x, cy: y, r: radius, fill: mark.colour });
  const points = Array.from({ length: corners }, (_, corner) => {
    const angle = Math.PI * (turn / 180 + (2 * corner) / corners);
    return [x + 1.3 * radius * Math.sin(angle), y - 1.3 * radius * Math.cos(angle)];
  });
  return shape("polygon", svg, { points: points.join(" "), fill: mark.colour });
}

function drawMark(svg, mark, x, y) {
  const pen = { stroke: mark.colour, "stroke-width": 1.5 * mark.size, "stroke-dasharray": DASHES[mark.dash] ?? "none", fill: "none" };
  const box = (at, top, bottom) => {
    const [left, right] = [x(at - mark.size / 2), x(at + mark.size / 2)];
    shape("rect", svg, { x: left, width: right - left, y: top, height: bottom - top, fill: mark.colour });
  };
  if (mark.kind === "rule" && mark.y[0] !== null) shape("path", svg, { d: `M${x.pixels[0]},${y(mark.y[0])}H${x.pixels[1]}`, ...pen });
  if (mark.kind === "line") {
    // A missing value breaks the line.
    const step = (at, index) => `${(mark.y[index - 1] ?? null) === null ? "M" : "L"}${x(at)},${y(mark.y[index])}`;
    shape("path", svg, { d: mark.x.map((at, index) => (mark.y[index] === null ? "" : step(at, index))).join(""), ...pen });
  }
  mark.x.forEach((at, index) => {
    const [value, low, high] = [mark.y, mark.low, mark.high].map((values) => values[index] ?? null);
    if (mark.kind === "bands") box(at, y.pixels[1], y.pixels[0]);
    if (value === null) return;
    if (mark.kind === "bars") box(at, y(value), y(0));
    if (low !== null) shape("path", svg, { d: `M${x(at)},${y(low)}V${y(high)}`, stroke: mark.colour, class: "interval" });
    if (mark.marker) drawDot(svg, mark, x(at), y(value), mark.kind === "dots" ? 3.4 * mark.size : 2.6);
  });
}

function drawKey(box, marks) {
  const key = element("div", box, "", "key legend");
  const across = Object.assign((value) => 9 + 9 * value, { pixels: [0, 18] });
  const down = (value) => (value ? 5 : 10);
  for (const mark of marks.filter(({ label }) => label)) {
    const entry = element("span", key);
    const sample = shape("svg", entry, { width: 18, height: 10 });
    const dot = { ...mark, x: [0], y: [1], low: [], size: 1 };
    if (mark.kind === "line") drawMark(sample, { ...dot, kind: "rule", x: [] }, across, down);
    drawMark(sample, dot, across, down);
    entry.append(mark.label);
  }
}

function drawChart(box) {
  const chart = JSON.parse(box.dataset.chart);
  const { marks, log_ticks: logTicks, whole_numbers: whole } = chart;
  const width = box.clientWidth || 400;
  const height = parseInt(getComputedStyle(box).getPropertyValue("--height"));
  const edges = ({ kind, x, size }) => (["bars", "bands"].includes(kind) ? x.flatMap((at) => [at - size / 2, at + size / 2]) : x);
  const y = scale(marks.flatMap((mark) => [...mark.y, ...mark.low, ...mark.high]), [height - MARGIN.bottom, MARGIN.top], { fromZero: chart.from_zero });
  const yTicks = roundTicks(y.ends, 5, whole.includes("y"));
  const left = Math.max(MARGIN.left, ...yTicks.map((tick) => 7 * tickText(tick).length + 8));
  const x = scale(marks.flatMap(edges), [left, width - MARGIN.right], { log: logTicks.length > 0 });
  box.replaceChildren();
  const svg = shape("svg", box, { viewBox: `0 0 ${width} ${height}` });
  for (const tick of yTicks) {
    shape("path", svg, { d: `M${left},${y(tick)}H${x.pixels[1]}`, stroke: "#e6e8eb" });
    shape("text", svg, { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, tickText(tick));
  }
  for (const tick of logTicks.length ? logTicks : roundTicks(x.ends, width / 55, whole.includes("x"))) {
    shape("text", svg, { x: x(tick), y: y.pixels[0] + 15, "text-anchor": "middle" }, tickText(tick));
  }
  shape("path", svg, { d: `M${left},${y.pixels[0]}H${x.pixels[1]}`, stroke: "#8b939e", class: "axis" });
  shape("text", svg, { x: 0, y: 12 }, chart.y_label);
  shape("text", svg, { x: (left + x.pixels[1]) / 2, y: height - 5, "text-anchor": "middle" }, chart.x_label);
  marks.forEach((mark) => drawMark(svg, mark, x, y));
  drawKey(box, marks);
  return { svg, x, y, width };
}
