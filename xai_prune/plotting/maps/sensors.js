// The sensors on a Leaflet map, with their names, links and legend.

const CROWD = 1500; // beyond this many markers, SVG and spreading them out are both slow
const FEW = 40; // up to this many, an overview names kept and dropped alike
const CLEAR_OF_CONTROLS = { paddingTopLeft: [56, 24], paddingBottomRight: [30, 30] };
const INK = "#1c2430";

class SensorMap {
  // An overview keeps to the best set and to what is kept, whatever the menus say.
  constructor(map, view, { overview = false } = {}) {
    Object.assign(this, { map, view, overview, frame: map.getContainer(), cursor: null });
    this.located = view.sensors.filter((sensor) => view.data.points[sensor]);
    this.renderer = this.located.length > CROWD ? L.canvas() : L.svg();
    this.fit();
    this.lines = L.layerGroup().addTo(map);
    this.leaders = L.layerGroup().addTo(map);
    this.labels = map.createPane("labels");
    this.markers = new Map(this.located.map((sensor) => [sensor, this.#marker(sensor)]));
    this.tip = Object.assign(element("div", this.frame, "", "tip"), { hidden: true });
    const key = element("div", null, "", "key");
    this.frame.after(key);
    [this.legend, this.note] = ["legend", "note"].map((name) => element("div", key, "", name));
    addNavigation(this);
    map.on("click", () => view.show({ sensor: null }));
    map.on("moveend", () => this.#place());
    map.on("resize", () => this.fit());
    this.#place();
    view.follow(() => [this.set, this.colour, view.sensor, view.graph], () => this.paint());
    view.follow(() => [view.sensor], () => this.reveal(view.sensor));
  }

  get set() {
    return this.overview ? this.view.best : this.view.set;
  }

  get colour() {
    return this.overview ? "status" : this.view.colour;
  }

  fit() {
    const { points, far } = this.view.data;
    const near = this.located.filter((sensor) => !far.includes(sensor)).map((sensor) => points[sensor]);
    this.map.fitBounds(near, { ...CLEAR_OF_CONTROLS, maxZoom: 17, animate: false });
  }

  select(sensor) {
    const { view } = this;
    view.show({ sensor: sensor === view.sensor ? null : sensor, method: this.overview ? null : view.method });
  }

  pixel(sensor) {
    return this.map.latLngToContainerPoint(this.markers.get(sensor).getLatLng());
  }

  reveal(sensor) {
    const marker = this.markers.get(sensor);
    if (marker) this.map.panInside(marker.getLatLng(), { padding: [10, 10], animate: false });
  }

  // Beside the marker, and always whole within the frame.
  showTip(sensor) {
    const { tip, frame, set } = this;
    tip.hidden = sensor === null;
    if (tip.hidden) return;
    tip.replaceChildren();
    element("b", tip, this.view.fullName(sensor));
    const columns = [...new Set(["status", "error", this.colour])].map((key) => set.column(key));
    for (const column of columns.filter((each) => each && cellText(each, sensor))) {
      element("div", tip, `${column.title}: ${cellText(column, sensor)}`);
    }
    const within = (wanted, room) => `${Math.max(2, Math.min(wanted, room - 2))}px`;
    const { x, y } = this.pixel(sensor);
    const above = y - tip.offsetHeight - 14;
    tip.style.left = within(x - tip.offsetWidth / 2, frame.clientWidth - tip.offsetWidth);
    tip.style.top = within(above > 0 ? above : y + 14, frame.clientHeight - tip.offsetHeight);
  }

  paint() {
    const { view, set, radius } = this;
    const { fills, legend } = colouring(view, set, this.colour);
    this.markers.forEach((marker, sensor) => {
      const status = this.colour === "plain" ? null : set.status?.[sensor];
      const stands = sensor === view.sensor || sensor === this.cursor;
      marker.setStyle({
        fillColor: fills[sensor],
        color: { kept: "black", "not judged": "grey" }[status] ?? "white",
        weight: status === "kept" ? Math.min(1.6, radius / 3) : radius / 6,
        radius: radius + (stands ? 4 : 0),
      });
      if (stands) marker.bringToFront();
    });
    if (this.#drawLinks()) legend.push([null, "Purple: the kept sensors that the model listens to most."]);
    else if (view.graph && !this.overview) legend.push([null, `The graph is ${view.unmeasured("graph")}.`]);
    drawLegend(this.legend, legend);
    this.#drawLabels();
  }

  #marker(sensor) {
    const style = { renderer: this.renderer, fillOpacity: 1, className: "sensor", bubblingMouseEvents: false };
    const marker = L.circleMarker(this.view.data.points[sensor], style).addTo(this.map);
    marker.getElement?.()?.setAttribute("data-sensor", this.view.data.ids[sensor]);
    return marker
      .on("mouseover", () => this.showTip(sensor))
      .on("mouseout", () => this.showTip(null))
      .on("click", () => this.select(sensor));
  }

  #place() {
    const { map, located, markers } = this;
    const { points } = this.view.data;
    const bounds = map.getBounds().pad(0.1);
    const inView = located.filter((sensor) => bounds.contains(points[sensor]));
    const movable = located.length > CROWD ? inView : located;
    // Markers stay put while the map is only panned.
    if (this.placedAt !== map.getZoom() || movable !== located) {
      const { x, y } = map.getSize();
      this.placedAt = map.getZoom();
      this.radius = Math.max(2, Math.min(7, Math.sqrt((x * y) / (inView.length || 1)) / 9));
      located.forEach((sensor) => markers.get(sensor).setLatLng(points[sensor]));
      const pixels = movable.length > CROWD ? [] : movable.map((sensor) => map.project(points[sensor]));
      spreadOut(pixels, 2 * this.radius + 1).forEach((pixel, index) =>
        markers.get(movable[index]).setLatLng(map.unproject(pixel)));
    }
    this.showTip(null);
    this.paint();
  }

  #line(ends, group, style) {
    return L.polyline(ends, { renderer: this.renderer, interactive: false, ...style }).addTo(group);
  }

  // Returns whether the learned graph is among them.
  #drawLinks() {
    const { view, set, markers } = this;
    const draw = (pairs, style) => pairs
      .filter((pair) => pair.every((sensor) => markers.has(sensor)))
      .map((pair) => pair.map((sensor) => markers.get(sensor).getLatLng()))
      .forEach((ends) => this.#line(ends, this.lines, style).bringToBack());
    const graph = view.graph && !this.overview && set.layer.graph;
    this.lines.clearLayers();
    draw(set.partners(view.sensor).map((other) => [view.sensor, other]), { color: INK, weight: 1.2, className: "link" });
    draw(graph || [], { color: "#8856a7", weight: 1, opacity: 0.6, className: "edge" });
    return Boolean(graph);
  }

  // The rarer of kept and dropped are named first: they are the ones that a reader looks for.
  #drawLabels() {
    const { map, view, set, radius } = this;
    const frame = L.bounds([0, 0], map.getSize());
    const rare = set.layer.kept * 2 < view.sensors.length ? "kept" : "dropped";
    const reach = L.point(radius + 4, radius); // so that no name seems to be the next marker's
    const inView = this.located.filter((sensor) => frame.contains(this.pixel(sensor)));
    const labels = inView.map((sensor) => {
      const [point, isRare] = [this.pixel(sensor), set.status?.[sensor] === rare];
      const urgent = isRare || !this.overview || inView.length <= FEW;
      const marker = L.bounds(point.subtract(reach), point.add(reach));
      return { text: shortened(view.name(sensor)), point, marker, rare: isRare, urgent };
    });
    const wanted = labels.filter(({ urgent }) => urgent || !set.status).sort((a, b) => b.rare - a.rare);
    const obstacles = [...labels.map(({ marker }) => marker), ...this.#controls()];
    const placed = placeLabels(wanted, obstacles, frame, radius);
    this.labels.replaceChildren();
    this.leaders.clearLayers();
    for (const { text, box, point, corner, far, rare } of placed) {
      const label = element("span", this.labels, text, rare ? "label rare" : "label");
      L.DomUtil.setPosition(label, map.containerPointToLayerPoint(box.min));
      const ends = [point, corner].map((end) => map.containerPointToLatLng(end));
      if (far) this.#line(ends, this.leaders, { color: INK, weight: 0.7 });
    }
    const absent = view.sensors.length - this.located.length;
    const which = wanted.length < inView.length ? ` ${rare}` : "";
    this.note.textContent = [
      placed.length < wanted.length ? `${placed.length} of ${wanted.length}${which} are named.` : "",
      absent ? `${absent} without a position.` : "",
      view.data.far.length ? `Far off: ${view.data.far.slice(0, 5).map((sensor) => view.name(sensor)).join(", ")}.` : "",
    ].join(" ");
  }

  #controls() {
    const { left, top } = this.frame.getBoundingClientRect();
    return [...this.frame.querySelectorAll(".leaflet-control")]
      .map((control) => control.getBoundingClientRect())
      .map((box) => L.bounds([box.left - left, box.top - top], [box.right - left, box.bottom - top]));
  }
}
