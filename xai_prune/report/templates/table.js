// The sortable, searchable table of the sensors, and its download.
const PAGE = 400;

function drawTable(mapData, { table, search, more, download, detail }) {
  let order = { column: "selected", falling: true };
  let limit = PAGE;
  let drawn = null;
  const columns = () => Object.keys(FACTS).filter((name) =>
    name === "missing" ? mapData.columns[name]?.some(Boolean) : mapData.columns[name]);
  const collator = new Intl.Collator("en", { numeric: true });

  function sorted() {
    const values = mapData.columns[order.column] ?? mapData.names;
    const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
    return [...mapData.names.keys()].sort((a, b) =>
      (values[a] === null) - (values[b] === null) ||
      (values[a] !== null && compare(values[a], values[b]) * (order.falling ? -1 : 1)) ||
      compare(mapData.names[a], mapData.names[b]));
  }

  function header(row, column, title) {
    const cell = element("th", row);
    if (column === order.column) cell.ariaSort = order.falling ? "descending" : "ascending";
    element("button", cell, title).onclick = () => {
      order = { column, falling: column === order.column ? !order.falling : column !== "name" };
      draw();
      table.querySelector("[aria-sort] button").focus();
    };
  }

  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const found = sorted().filter((sensor) => mapData.names[sensor].toLowerCase().includes(wanted));
    const rows = found.filter((sensor, index) => index < limit || sensor === mapData.sensor);
    const shown = columns();
    table.replaceChildren();
    const top = table.createTHead().insertRow();
    header(top, "name", "Sensor");
    shown.forEach((column) => header(top, column, FACTS[column][0]));
    const body = table.createTBody();
    for (const sensor of rows) {
      const row = element("tr", body);
      row.className = mapData.text("selected", sensor);
      row.dataset.sensor = sensor;
      element("button", element("td", row), mapData.names[sensor]);
      shown.forEach((column) => element("td", row, mapData.text(column, sensor)));
      row.onclick = () => mapData.show({ sensor: sensor === mapData.sensor ? null : sensor });
    }
    more.hidden = found.length <= limit;
    more.textContent = `Show all ${found.length}`;
    drawn = mapData.layer;
    mark();
  }

  const rowOf = (sensor) => table.querySelector(`[data-sensor="${sensor}"]`);
  function mark() {
    table.querySelector(".chosen")?.classList.remove("chosen");
    rowOf(mapData.sensor)?.classList.add("chosen");
    detail.replaceChildren(mapData.sensor === null ? "" : mapData.describe(mapData.sensor));
  }

  mapData.follow(() => {
    const isHidden = mapData.sensor !== null && !rowOf(mapData.sensor);
    if (isHidden && drawn === mapData.layer) search.value = "";
    isHidden || drawn !== mapData.layer ? draw() : mark();
    // Within its own box only: scrollIntoView would move the page away from the map.
    const [row, box] = [rowOf(mapData.sensor), table.parentElement];
    const top = row?.offsetTop - box.scrollTop;
    if (top < 30 || top > box.clientHeight - 30) box.scrollTop = row.offsetTop - box.clientHeight / 2;
  });
  search.oninput = draw;
  more.onclick = () => {
    limit = Infinity;
    draw();
  };
  download.onclick = () => {
    const cell = (value) => {
      if (typeof value !== "string") return value ?? "";
      const inert = /^[=+\-@\t\r]/.test(value) && !/^[+-]?\d+(\.\d+)?$/.test(value);
      return `"${inert ? "'" : ""}${value.replaceAll('"', '""')}"`;
    };
    const place = mapData.points.some(Boolean) ? ["latitude", "longitude"] : [];
    const rows = sorted().map((sensor) => [
      mapData.names[sensor],
      ...columns().map((column) => mapData.columns[column][sensor]),
      ...place.map((_, axis) => mapData.points[sensor]?.[axis]),
    ].map(cell));
    const text = [["sensor", ...columns(), ...place], ...rows].map((row) => `${row}\r\n`).join("");
    // The byte-order mark tells spreadsheets that the names are UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
    Object.assign(element("a"), { href, download: `sensors-${mapData.layer.kept}.csv` }).click();
  };
}
