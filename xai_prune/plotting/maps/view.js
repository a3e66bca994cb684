// What is shown: a size, a method, a colouring and perhaps one sensor. Everything else follows it.

// Text reaches the page through textContent only, as much of it is the user's.
function element(tag, parent, text, className) {
  const made = document.createElement(tag);
  if (text !== undefined) made.textContent = text;
  if (className) made.className = className;
  parent?.append(made);
  return made;
}

class View extends EventTarget {
  constructor(data) {
    super();
    const defaults = { variables: [{ name: "", unit: "" }], metric: "MAE", facts: {}, unjudged: [] };
    this.data = { ...defaults, ...data };
    this.sensors = [...data.ids.keys()];
    this.sizes = [...new Set(data.layers.map(({ kept }) => kept))].sort((a, b) => a - b);
    this.defaults = { kept: data.start, method: null, colour: "status", sensor: null, graph: false };
    Object.assign(this, this.defaults, { printing: false });
    this.sets = new Map();
  }

  show(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new Event("change"));
  }

  // Calls `update` now, and whenever one of the values that `watched` returns has changed.
  follow(watched, update) {
    let last = watched();
    this.addEventListener("change", () => {
      const now = watched();
      if (now.every((value, index) => value === last[index])) return;
      last = now;
      update();
    });
    update();
  }

  get layers() {
    return this.data.layers.filter(({ kept }) => kept === this.kept);
  }

  get best() {
    return this.setOf(this.layers.find(({ best }) => best) ?? this.layers[0]);
  }

  // The chosen method's set, if it has one of this size.
  get set() {
    const layer = this.layers.find(({ method }) => method === this.method);
    return layer ? this.setOf(layer) : this.best;
  }

  setOf(layer) {
    if (!this.sets.has(layer)) this.sets.set(layer, new SensorSet(this.data, layer));
    return this.sets.get(layer);
  }

  nearestSize(wanted, sizes = this.sizes) {
    return sizes.reduce((best, size) => (Math.abs(size - wanted) < Math.abs(best - wanted) ? size : best));
  }

  name(sensor) {
    return this.data.facts.name?.[sensor] || this.data.ids[sensor];
  }

  fullName(sensor) {
    const [name, id] = [this.name(sensor), this.data.ids[sensor]];
    return name === id ? id : `${name} (${id})`;
  }

  // Why the set that is shown lacks a part of its layer, and which sets have it.
  unmeasured(part) {
    const layers = this.data.layers.filter((layer) => layer[part]);
    const sizes = [...new Set(layers.map(({ kept }) => kept))].sort((a, b) => a - b);
    const which = layers.every(({ best }) => best) ? "the best set of" : "sets of";
    return `not measured for this set${sizes.length ? `, only for ${which} ${sizes.join(", ")}` : ""}`;
  }
}
