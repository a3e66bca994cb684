// The sensors on a Leaflet map.
const CROWD = 1500; // beyond this many markers, SVG and spreading them out are both slow

// Moves each marker to the nearest free spot, so that sensors metres apart can all be clicked.
function spreadOut(pixels, gap) {
  const cells = new Map();
  const cell = (point, dx = 0, dy = 0) =>
    `${Math.floor(point.x / gap) + dx},${Math.floor(point.y / gap) + dy}`;
  const near = [-1, 0, 1];
  const isFree = (point) =>
    near.every((dx) => near.every((dy) =>
      (cells.get(cell(point, dx, dy)) ?? []).every((other) => point.distanceTo(other) >= gap)));
  return pixels.map((home) => {
    let point = home;
    for (let turn = 1; !isFree(point); turn++) {
      const radius = 0.25 * gap * Math.sqrt(turn); // a sunflower's spiral
      point = home.add([radius * Math.cos(2.39996 * turn), radius * Math.sin(2.39996 * turn)]);
    }
    cells.set(cell(point), [...(cells.get(cell(point)) ?? []), point]);
    return point;
  });
}

function drawSensors(map, mapData, menus) {
  const panel = (position) => {
    const box = L.DomUtil.create("div", "panel");
    L.DomEvent.disableClickPropagation(box);
    Object.assign(L.control({ position }), { onAdd: () => box }).addTo(map);
    return box;
  };
  const located = [...mapData.names.keys()].filter((sensor) => mapData.points[sensor]);
  const renderer = located.length > CROWD ? L.canvas() : L.svg();
  const fit = () =>
    map.fitBounds(located.map((sensor) => mapData.points[sensor]),
      { padding: [30, 30], maxZoom: 17, animate: false });
  fit();
  L.control.scale({ imperial: false }).addTo(map);
  const lines = L.layerGroup().addTo(map);
  const markers = new Map(located.map((sensor) => [
    sensor,
    L.circleMarker(mapData.points[sensor], { renderer, fillOpacity: 1, className: "sensor" })
      .bindTooltip(() => mapData.describe(sensor))
      .on("click", () => mapData.show({ sensor: sensor === mapData.sensor ? null : sensor }))
      .addTo(map),
  ]));

  let radius, drawnAt;
  function place() {
    const bounds = map.getBounds().pad(0.1);
    const inView = located.filter((sensor) => bounds.contains(mapData.points[sensor]));
    const { x, y } = map.getSize();
    radius = Math.max(2, Math.min(7, Math.sqrt((x * y) / (inView.length || 1)) / 8));
    const movable = located.length > CROWD ? inView : located;
    if (drawnAt === map.getZoom() && movable === located) return;
    drawnAt = map.getZoom();
    located.forEach((sensor) => markers.get(sensor).setLatLng(mapData.points[sensor]));
    if (movable.length <= CROWD) {
      const pixels = movable.map((sensor) => map.project(mapData.points[sensor]));
      spreadOut(pixels, 2 * radius + 1).forEach((pixel, index) =>
        markers.get(movable[index]).setLatLng(map.unproject(pixel)));
    }
    paint();
  }

  const legend = panel("bottomright");
  function paint() {
    const { fills, legend: meanings } = mapData.paint();
    const marked = mapData.colouring !== "plain";
    markers.forEach((marker, sensor) => {
      const kept = marked && mapData.columns.selected[sensor];
      const chosen = sensor === mapData.sensor;
      marker.setStyle({
        fillColor: fills[sensor],
        color: kept ? "black" : "white",
        weight: kept ? Math.min(2, radius / 2.5) : radius / 6,
        radius: radius + (chosen ? 4 : kept ? 1 : 0),
      });
      if (kept || chosen) marker.bringToFront();
    });
    legend.replaceChildren();
    legend.hidden = !meanings.length;
    for (const [colour, meaning] of meanings) {
      const row = element("div", legend);
      element("i", row).style.background = colour;
      element("span", row, meaning);
    }
    lines.clearLayers();
    const from = markers.get(mapData.sensor)?.getLatLng();
    for (const other of from ? mapData.partners(mapData.sensor).filter((each) => markers.has(each)) : []) {
      const style = { renderer, color: "#1c2430", weight: 1.2, interactive: false, className: "link" };
      L.polyline([from, markers.get(other).getLatLng()], style).addTo(lines).bringToBack();
    }
  }
  place();
  map.on("moveend", place);
  map.on("resize", fit);
  let shown = null;
  mapData.follow(() => {
    paint();
    const target = mapData.sensor !== shown && markers.get(mapData.sensor)?.getLatLng();
    shown = mapData.sensor;
    if (target) map.panInside(target, { padding: [30, 30] });
  });

  menus ??= panel("topright");
  mapData.addMenus(menus, true);
  if (mapData.basemap) {
    const streets = L.tileLayer(mapData.basemap.url, { ...mapData.basemap, maxZoom: 20 });
    const label = element("label", menus);
    const toggle = Object.assign(element("input", label), { type: "checkbox" });
    element("span", label, "Street map (online)");
    toggle.onchange = () => (toggle.checked ? streets.addTo(map) : streets.remove());
  }
}
