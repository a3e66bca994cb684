// One set of sensors, unpacked into columns that the map, the table and the details share.

const bytes = (text) => Uint8Array.from(atob(text), (sign) => sign.charCodeAt(0));
const unpack = (text) =>
  text && Array.from(new Float32Array(bytes(text).buffer), (each) => (Number.isFinite(each) ? each : null));

const formatter = (options) =>
  new Intl.NumberFormat("en", { useGrouping: false, signDisplay: "negative", ...options }).format;
const threeDigits = formatter({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const figure = (value) => (value === 0 || Math.abs(value) >= 1000 ? value.toFixed(0) : threeDigits(value));
const percent = formatter({ style: "percent" });
const finePercent = formatter({ style: "percent", minimumFractionDigits: 1 });
const joined = (...parts) => parts.filter(Boolean).join(", ");

const CLUSTER_MEANINGS = {
  "high-high": "a high error among high ones",
  "high-low": "a high error among low ones",
  "low-high": "a low error among high ones",
  "low-low": "a low error among low ones",
};

class SensorSet {
  // Without a layer, it is the network with no set chosen.
  constructor(data, layer = {}) {
    Object.assign(this, { data, layer });
    this.errors = unpack(layer.errors);
    this.floor = unpack(data.ends?.no_sensors);
    this.status = layer.mask && this.#statuses(bytes(layer.mask));
    const { name, cost, group, missing } = data.facts;
    const rise = formatter({ signDisplay: "exceptZero", minimumFractionDigits: data.decimals });
    const errors = data.variables.map((variable, number) => ({
      key: variable.name ? `error-${variable.name}` : "error",
      title: joined(`${variable.name} ${data.metric}`.trim(), variable.unit),
      values: this.errors?.filter((_, series) => series % data.variables.length === number),
      format: figure,
      shades: data.colours.mae,
    }));
    // A column without a format holds text, and one with shades can colour the map.
    this.known = [
      { key: "id", title: "Sensor", values: data.ids },
      { key: "name", title: "Name", values: name },
      { key: "status", title: "Status", values: this.status },
      ...errors,
      { key: "skill", title: "Skill", values: this.#skills(), format: percent, shades: data.colours.skill },
      { key: "frequency", title: "Chosen in", values: unpack(layer.frequency), format: percent, shades: data.colours.frequency },
      { key: "share", title: "Share of the value", values: unpack(layer.share), format: finePercent, shades: data.colours.skill },
      { key: "added", title: "MAE added if it fails", values: unpack(layer.added), format: rise },
      { key: "clusters", title: "Cluster", values: layer.clusters && data.ids.map((_, sensor) => layer.clusters[sensor] ?? null) },
      { key: "cost", title: "Cost", values: cost, format: String },
      { key: "group", title: "Group", values: group },
      { key: "missing", title: "Missing", values: missing, format: percent },
    ];
    this.columns = this.known.filter(({ values }) => values?.some((value) => value !== null));
  }

  column(key) {
    return this.columns.find((column) => column.key === key);
  }

  get title() {
    const { kept, method, seed } = this.layer;
    return kept ? joined(`${kept} kept`, method, seed !== undefined && `seed ${seed}`) : "no set";
  }

  // The sensors that rely on this one, or that cover it.
  partners(sensor) {
    return [this.layer.reliant, this.layer.covering].flatMap((lists) => lists?.[sensor] ?? []);
  }

  #statuses(bits) {
    const unjudged = new Set(this.data.unjudged);
    return this.data.ids.map((_, sensor) => {
      if (bits[sensor >> 3] & (128 >> sensor % 8)) return "kept";
      return unjudged.has(sensor) ? "not judged" : "dropped";
    });
  }

  // How far the error lies below that with no sensor, as the mean over a sensor's variables.
  #skills() {
    const { errors, floor } = this;
    const count = this.data.variables.length;
    return errors && floor && this.data.ids.map((_, sensor) => {
      const skills = this.data.variables
        .map((_, variable) => sensor * count + variable)
        .filter((series) => errors[series] !== null && floor[series] > 0)
        .map((series) => 1 - errors[series] / floor[series]);
      return skills.length ? skills.reduce((sum, skill) => sum + skill) / skills.length : null;
    });
  }
}

function cellText({ values, format = String }, sensor) {
  return values[sensor] === null ? "" : format(values[sensor]);
}
