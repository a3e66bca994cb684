// The sortable, searchable table of the sensors, and its download.

const PAGE = 400;
const collator = new Intl.Collator("en", { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

class SensorTable {
  constructor(view) {
    Object.assign(this, { view, table: part("sensors"), search: part("search") });
    Object.assign(this, { order: { key: "status", falling: true }, limit: PAGE });
    this.search.oninput = () => this.draw();
    part("download").onclick = () => this.download();
    part("more").onclick = () => {
      this.limit = Infinity;
      this.draw();
    };
    view.follow(() => [view.set, view.printing], () => this.draw());
    view.follow(() => [view.sensor], () => this.reveal());
  }

  // In order. Paper gets every sensor, whatever was searched for.
  get found() {
    const { view, order } = this;
    const wanted = view.printing ? "" : folded(this.search.value.trim());
    const { values } = view.set.column(order.key) ?? view.set.column("id");
    const sign = order.falling && view.set.column(order.key) ? -1 : 1;
    const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
    return view.sensors.filter((sensor) => folded(view.fullName(sensor)).includes(wanted)).sort((a, b) =>
      (values[a] === null) - (values[b] === null) ||
      (values[a] !== null && sign * compare(values[a], values[b])) ||
      compare(view.data.ids[a], view.data.ids[b]));
  }

  draw() {
    const { view, table, found } = this;
    const { columns, status } = view.set;
    const rows = found.filter((sensor, index) => index < this.limit || view.printing || sensor === view.sensor);
    table.replaceChildren();
    const top = table.createTHead().insertRow();
    columns.forEach((column) => this.#header(top, column));
    const body = table.createTBody();
    for (const sensor of rows) {
      const row = element("tr", body, "", status?.[sensor] === "kept" ? "kept" : "");
      row.dataset.row = sensor;
      row.onclick = () => view.show({ sensor: sensor === view.sensor ? null : sensor });
      element("button", element("td", row, "", "text id"), view.data.ids[sensor]);
      for (const column of columns.slice(1)) {
        element("td", row, cellText(column, sensor), column.format ? "" : `text ${column.key}`);
      }
    }
    const count = view.sensors.length;
    part("found").textContent = found.length
      ? `${rows.length < count ? `${rows.length} of ` : ""}${count} sensors`
      : `No sensor matches “${this.search.value.trim()}”.`;
    part("download").disabled = !found.length;
    Object.assign(part("more"), { hidden: found.length <= this.limit, textContent: `Show all ${found.length}` });
    this.#row?.classList.add("chosen");
  }

  reveal() {
    if (this.view.sensor !== null && !this.#row) {
      this.search.value = "";
      this.draw();
    }
    const [row, box] = [this.#row, this.table.parentElement];
    this.table.querySelector(".chosen")?.classList.remove("chosen");
    row?.classList.add("chosen");
    // Within its own box, and only if out of sight: a row must not move from under the pointer.
    const top = row?.offsetTop - box.scrollTop;
    if (top + row?.offsetHeight <= this.table.tHead.offsetHeight || top >= box.clientHeight) {
      box.scrollTop = row.offsetTop - box.clientHeight / 2;
    }
  }

  download() {
    const { data, set } = this.view;
    const axes = data.points.some(Boolean) ? ["Latitude", "Longitude"] : [];
    const rows = this.found.map((sensor) => [
      ...set.columns.map((column) => cellText(column, sensor)),
      ...axes.map((_, axis) => String(data.points[sensor]?.[axis] ?? "")),
    ]);
    const lines = [[...set.columns.map(({ title }) => title), ...axes], ...rows];
    // The byte-order mark tells spreadsheets that the names are UTF-8.
    const file = new Blob(["\ufeff", ...lines.map((cells) => `${cells.map(csvCell)}\r\n`)], { type: "text/csv" });
    const wanted = this.search.value.trim();
    const name = `${data.title.slice(0, 60)} ${set.title} ${wanted && `matching ${wanted}`}`;
    const download = `${folded(name).match(/[\p{L}\d]+/gu).join("-")}.csv`;
    Object.assign(element("a"), { href: URL.createObjectURL(file), download }).click();
  }

  get #row() {
    return this.table.querySelector(`[data-row="${this.view.sensor}"]`);
  }

  #header(row, { key, title, format }) {
    const cell = element("th", row, "", format ? "" : "text");
    const isSorted = key === this.order.key;
    if (isSorted) cell.ariaSort = this.order.falling ? "descending" : "ascending";
    // Chrome leaves buttons out of a header that it repeats on later pages.
    element(this.view.printing ? "span" : "button", cell, title).onclick = () => {
      this.order = { key, falling: isSorted ? !this.order.falling : Boolean(format) };
      this.draw();
      this.table.querySelector("[aria-sort] button").focus();
    };
  }
}

// Text that a spreadsheet would run as a formula is marked as text. A signed number is harmless.
function csvCell(text) {
  const isFormula = /^[=+\-@\t\r]/.test(text) && !/^[+-]?\d+(\.\d+)?%?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}
