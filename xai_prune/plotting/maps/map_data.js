// What is shown: a layer, a colouring and perhaps one sensor. The map and the table both listen.
// Text reaches the page through textContent only, as sensor names are the user's.
function element(tag, parent, text) {
  const made = document.createElement(tag);
  if (text !== undefined) made.textContent = text;
  parent?.append(made);
  return made;
}

const percent = (share) => `${Math.round(100 * share)}%`;
const figure = (number) => (Math.abs(number) >= 1000 ? number.toFixed(0) : number.toPrecision(3));

// Each column's title, and how its values read.
const FACTS = {
  selected: ["Status", (kept) => (kept ? "kept" : "dropped")],
  mae: ["MAE", figure],
  skill: ["Skill", percent],
  frequency: ["Chosen in", percent],
  added_mae: ["Added if silent", figure],
  cluster: ["Cluster", String],
  cost: ["Cost", String],
  group: ["Group", String],
  missing: ["Missing", percent],
};
const COLOURINGS = {
  selected: "kept",
  mae: "error",
  skill: "skill",
  frequency: "frequency",
  cluster: "cluster",
  plain: "all sensors",
};

class MapData extends EventTarget {
  constructor(content) {
    super();
    Object.assign(this, content);
    this.layer = this.layers.find(({ kept }) => kept === this.start);
    this.colouring = "selected";
    this.sensor = null;
    this.places = new Map(this.names.map((name, sensor) => [name, sensor]));
  }

  get columns() {
    return this.layer.columns;
  }

  get level() {
    return this.layers.filter(({ kept }) => kept === this.layer.kept);
  }

  show(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new Event("change"));
  }

  follow(update) {
    this.addEventListener("change", update);
    update();
  }

  text(column, sensor) {
    const value = this.columns[column]?.[sensor] ?? null;
    return value === null ? "" : FACTS[column][1](value);
  }

  // The fill of each sensor, and a legend of [colour, meaning].
  paint() {
    const { colours, colouring, names } = this;
    const values = this.columns[colouring];
    if (!values) return { fills: names.map(() => colours.kept), legend: [] };
    if (colouring === "selected") {
      const legend = [[colours.kept, "kept"], [colours.dropped, "dropped"]];
      return { fills: values.map((kept) => (kept ? colours.kept : colours.dropped)), legend };
    }
    if (colouring === "cluster") {
      const legend = Object.entries(colours.clusters).map(([kind, colour]) => [colour, kind]);
      return { fills: values.map((kind) => colours.clusters[kind ?? "none"]), legend };
    }
    const known = values.filter((value) => value !== null).sort((a, b) => a - b);
    // A few extreme sensors would leave all others in one shade.
    const tail = Math.floor(known.length / 50);
    const [low, high] = colouring === "frequency" ? [0, 1] : [known[tail], known.at(-1 - tail)];
    const scale = colours[colouring];
    const shade = (value) => {
      const share = Math.min(1, Math.max(0, (value - low) / (high - low || 1)));
      return scale[Math.round(share * (scale.length - 1))];
    };
    const [title, spelled] = FACTS[colouring];
    const stops = [0, 0.25, 0.5, 0.75, 1].map((share) => low + share * (high - low));
    return {
      fills: values.map((value) => (value === null ? colours.dropped : shade(value))),
      legend: stops.map((stop) => [shade(stop), `${title} ${spelled(stop)}`]),
    };
  }

  // The sensors that rely on this one, or that cover it.
  partners(sensor) {
    const lists = ["relied_on_by", "covered_by"].map((name) => this.columns[name]?.[sensor] ?? []);
    return lists.flat().map((name) => this.places.get(name));
  }

  describe(sensor) {
    const box = element("div");
    element("b", box, this.names[sensor]);
    const facts = Object.entries(FACTS).filter(([column]) => this.text(column, sensor));
    const lines = facts.map(([column, [title]]) => `${title}: ${this.text(column, sensor)}`);
    const substitutes = Object.entries(this.columns.substitutes?.[sensor] ?? {});
    const lists = {
      "Relied on by": this.columns.relied_on_by?.[sensor],
      "Covered by": this.columns.covered_by?.[sensor],
      Substitutes: substitutes.map(([name, share]) => `${name} (${percent(share)})`),
    };
    for (const [title, names] of Object.entries(lists)) {
      if (names?.length) lines.push(`${title}: ${names.join(", ")}`);
    }
    lines.forEach((line) => element("div", box, line));
    return box;
  }

  addMenus(parent, withColouring) {
    const menu = (label, choices, current, choose) => {
      const select = element("select", element("label", parent, label));
      select.setAttribute("aria-label", label);
      select.onchange = () => choose(select.value);
      this.follow(() => {
        select.replaceChildren(...choices().map(([value, text]) => new Option(text, value)));
        select.value = current();
      });
    };
    const levels = [...new Set(this.layers.map(({ kept }) => kept))];
    const titled = (layers, title) => layers.find((each) => each.title === title) ?? layers[0];
    menu("Sensors kept", () => levels.map((kept) => [kept, kept]), () => this.layer.kept, (kept) => {
      const layers = this.layers.filter((each) => each.kept === Number(kept));
      this.show({ layer: titled(layers, this.layer === this.level[0] ? null : this.layer.title) });
    });
    menu("Method", () => this.level.map(({ title }) => [title, title]), () => this.layer.title,
      (title) => this.show({ layer: titled(this.level, title) }));
    if (!withColouring) return;
    const offered = Object.entries(COLOURINGS).filter(
      ([column]) => column === "plain" || this.layers.some(({ columns }) => columns[column]),
    );
    menu("Colour by", () => offered, () => this.colouring, (colouring) => this.show({ colouring }));
  }
}
