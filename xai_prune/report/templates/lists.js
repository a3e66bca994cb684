// The sensors that the best set of the chosen size drops, and those of them that lose most.

const MOST_LETTERS = { screen: 480, paper: 900 }; // of names in the answer
const MOST_LOSERS = 8;
const MOST_COVERING = 5;

function addChip(view, parent, sensor) {
  const chip = element("button", parent, view.name(sensor), "chip");
  chip.dataset.id = view.data.ids[sensor];
  chip.after(" ");
}

function addChips(view, parent, sensors) {
  let room = MOST_LETTERS[view.printing ? "paper" : "screen"];
  const shown = sensors.filter((sensor, index) => (room -= view.name(sensor).length + 3) >= 0 || !index);
  shown.forEach((sensor) => addChip(view, parent, sensor));
  if (shown.length === sensors.length) return;
  element("a", parent, `and ${sensors.length - shown.length} more, in the table`).href = "#explorer";
}

function drawClosing(view, box) {
  box.replaceChildren();
  const having = (status) => view.sensors
    .filter((sensor) => view.best.status[sensor] === status)
    .sort((a, b) => collator.compare(view.name(a), view.name(b)));
  const lists = { [box.dataset.closing]: having("dropped"), "cannot be judged, and should stay": having("not judged") };
  for (const [fate, sensors] of Object.entries(lists).filter(([, sensors]) => sensors.length)) {
    element("h3", box, `${sensors.length} ${fate}`);
    addChips(view, element("p", box, "", fate === box.dataset.closing ? "closing" : ""), sensors);
  }
}

// A row for each dropped sensor and variable, from the one whose error rises most.
function losers({ data, best }) {
  const whole = unpack(data.ends.all_sensors);
  return (best.errors ?? [])
    .map((error, series) => {
      const variable = data.variables[series % data.variables.length];
      const sensor = Math.floor(series / data.variables.length);
      const [all, none] = [whole?.[series] ?? null, best.floor?.[series] ?? null];
      return { sensor, variable, error, all, none, rise: (error - all) / variable.scale };
    })
    .filter(({ sensor, error }) => best.status[sensor] === "dropped" && error !== null)
    .sort((a, b) => b.rise - a.rise);
}

function drawLosers(view) {
  const [table, rows, { layer }] = [part("losers-table"), losers(view).slice(0, MOST_LOSERS), view.best];
  const sampled = layer.sampled ? ", on a sample of the test rows" : "";
  const none = layer.kept ? "This set drops no sensor." : "No set is chosen. Choose a size above to look at one.";
  part("losers-about").textContent = rows.length
    ? `The sensors whose error rises most with the best set of ${layer.kept}${sampled}.`
    : none;
  table.replaceChildren();
  if (!rows.length) return;
  const { name: several, unit } = view.data.variables[0];
  const numbers = { error: joined(table.dataset.error, !several && unit), all: "With all sensors", none: "With no sensor" };
  if (!rows.some(({ all }) => all)) delete numbers.all; // at horizon 0
  const top = table.createTHead().insertRow();
  element("th", top, "Dropped sensor", "text");
  if (several) element("th", top, "Variable", "text");
  Object.values(numbers).forEach((title) => element("th", top, title));
  if (layer.covering) element("th", top, "Covered by", "text");
  const body = table.createTBody();
  for (const loser of rows) {
    const row = element("tr", body, "", "first");
    addChip(view, element("td", row, "", "text"), loser.sensor);
    if (several) element("td", row, joined(loser.variable.name, loser.variable.unit), "text");
    Object.keys(numbers).forEach((key) => element("td", row, loser[key] === null ? "" : figure(loser[key])));
    const covering = layer.covering?.[loser.sensor];
    if (!covering) continue;
    const cell = element("td", row, covering.length ? "" : "no single sensor", "text wide");
    covering.slice(0, MOST_COVERING).forEach((sensor) => addChip(view, cell, sensor));
    if (covering.length <= MOST_COVERING) continue;
    element("button", cell, `and ${covering.length - MOST_COVERING} more`, "more").dataset.id = view.data.ids[loser.sensor];
  }
}
