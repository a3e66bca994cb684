// Ties the parts of the report to one view.

const part = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function addSizeControl(view) {
  const [number, slider, reset] = ["size-number", "size-slider", "size-reset"].map(part);
  Object.assign(number, { min: view.sizes[0], max: view.sizes.at(-1) });
  Object.assign(slider, { min: 0, max: view.sizes.length - 1 });
  slider.oninput = () => view.show({ kept: view.sizes[slider.value] });
  number.onchange = () => {
    // Where sizes lie apart, a step of one still moves on to the next.
    const step = number.valueAsNumber - view.kept;
    const next = view.kept && Math.abs(step) === 1 && view.sizes[view.sizes.indexOf(view.kept) + step];
    if (number.value) view.show({ kept: next || view.nearestSize(number.valueAsNumber) });
    number.value = view.kept;
  };
  reset.onclick = () => view.show({ kept: view.data.start, method: null });
  view.follow(() => [view.kept], () => {
    number.value = view.kept;
    slider.value = view.sizes.indexOf(view.kept ?? view.sizes.at(-1));
    slider.ariaValueText = view.kept ?? "none";
    reset.disabled = view.kept === view.data.start;
    all("[data-level]").forEach((row) => row.classList.toggle("chosen", Number(row.dataset.level) === view.kept));
  });
}

// See `following` in parts.html.
function followSize(view, box) {
  const templates = new Map(all("template", box).map((each) => [Number(each.dataset.kept) || null, each]));
  const shown = () => {
    if (templates.has(view.kept)) return view.kept;
    return box.dataset.otherwise === "nearest" ? view.nearestSize(view.kept ?? 0, [...templates.keys()]) : null;
  };
  view.follow(() => [shown()], () => {
    const content = box.firstElementChild;
    content.replaceChildren(templates.get(shown()).content.cloneNode(true));
    all("[data-closing]", content).forEach((list) => drawClosing(view, list));
    all(".chart", content).forEach(drawChart);
  });
}

function drawCurve(view) {
  const { svg, x, y, width } = drawChart(part("curve").firstElementChild);
  const flag = (kept, text, row, colour) => {
    const side = x(kept) > width / 2 ? -1 : 1;
    shape("path", svg, { d: `M${x(kept)},${y.pixels[0]}V${y.pixels[1]}`, stroke: colour });
    const place = { x: x(kept) + 5 * side, y: y.pixels[1] + 22 + 15 * row, "text-anchor": side < 0 ? "end" : "start" };
    shape("text", svg, { ...place, class: "flag", style: `fill: ${colour}` }, text);
  };
  const { start } = view.data;
  if (start) flag(start, `recommended: ${start}`, 0, "#1c2430");
  if (view.kept && view.kept !== start) flag(view.kept, `shown: ${view.kept}`, 1, "#9a5b00");
  svg.onclick = ({ clientX }) => {
    view.show({ kept: view.nearestSize(x.invert(clientX - svg.getBoundingClientRect().left)) });
  };
}

function addMaps(view) {
  const options = { scrollWheelZoom: false, zoomSnap: 0.1, maxZoom: 20 };
  const maps = all(".map").map((frame) =>
    new SensorMap(L.map(frame, options), view, { overview: frame.id === "overview" }));
  if (maps.length) addMapMenus(view, part("menus"), maps.at(-1).map);
  return maps;
}

// Sensors, sizes and sections that the text links to. A plain link would overwrite the address.
function followLinks(view) {
  addEventListener("click", (event) => {
    const link = event.target.closest("[data-id], [data-size], main a[href^='#']:not([role])");
    if (!link) return;
    event.preventDefault();
    const { id, size } = link.dataset;
    if (id !== undefined) view.show({ sensor: view.data.ids.indexOf(id), method: null });
    else if (size) view.show({ kept: Number(size) });
    else part(link.hash.slice(1)).scrollIntoView();
  });
}

// Paper cannot scroll, and one table that is too wide would shrink every page.
function fitTable(box, printing) {
  const table = box.firstElementChild;
  table.style.zoom = "";
  if (printing && table.offsetWidth > box.clientWidth) table.style.zoom = (0.97 * box.clientWidth) / table.offsetWidth;
}

// Maps and plots are drawn to measure, so they take the paper's measures before it is laid out.
function followLayout(view, maps) {
  const redraw = () => {
    all(".chart").forEach(drawChart);
    drawCurve(view);
  };
  const print = (printing) => view.show({ printing });
  addEventListener("beforeprint", () => print(true));
  addEventListener("afterprint", () => print(false));
  matchMedia("print").onchange = ({ matches }) => print(matches);
  addEventListener("resize", redraw);
  view.follow(() => [view.printing], () => {
    document.documentElement.classList.toggle("paper", view.printing);
    all("[data-closing]").forEach((list) => drawClosing(view, list));
    all("#losers details").forEach((details) => (details.open ||= view.printing));
    all(".table").forEach((box) => fitTable(box, view.printing));
    maps.forEach(({ map }) => map.invalidateSize());
    redraw();
  });
}

function describeSet({ set }) {
  const sampled = set.layer.sampled ? ", scored on a sample of the test rows" : "";
  part("shown-set").textContent = set.status ? `${set.title}${sampled}.` : "No set is chosen.";
}

function drawPage(data) {
  const view = new View(data);
  keepInAddress(view);
  addSizeControl(view);
  all(".follows").forEach((box) => followSize(view, box));
  view.follow(() => [view.kept], () => drawLosers(view));
  view.follow(() => [view.kept], () => drawCurve(view));
  view.follow(() => [view.set], () => describeSet(view));
  addMethodMenu(view, part("menus"));
  new SensorTable(view);
  addDetails(view);
  followLinks(view);
  followLayout(view, addMaps(view));
}
