// Moving about a map by pointer, finger and keyboard, without trapping any of them.

function addNavigation(sensorMap) {
  const { map, frame } = sensorMap;
  // One finger scrolls the page; two move the map.
  if (matchMedia("(pointer: coarse)").matches) map.dragging.disable();
  map.keyboard.disable();
  map.attributionControl.setPrefix(false);
  L.control.scale({ imperial: false }).addTo(map);
  const reset = element("a", map.zoomControl.getContainer(), "⌂");
  Object.assign(reset, { href: "#", role: "button", title: "Whole network", ariaLabel: "Whole network" });
  L.DomEvent.disableClickPropagation(reset).on(reset, "click", (event) => {
    event.preventDefault();
    sensorMap.fit();
  });
  // The map is one stop of the tab key, and its buttons have keys of their own.
  frame.querySelectorAll("a").forEach((link) => (link.tabIndex = -1));
  frame.style.outline = "";
  Object.assign(frame, {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Map of the sensors. Arrow keys move between them, Enter selects, plus and minus zoom, and Home shows all.",
  });
  sensorMap.tip.ariaLive = "polite";
  addKeys(sensorMap);
}

function addKeys(sensorMap) {
  const { map, frame, view, located } = sensorMap;
  const moveTo = (sensor) => {
    sensorMap.cursor = sensor;
    sensorMap.reveal(sensor);
    sensorMap.paint();
    sensorMap.showTip(sensor);
  };
  const first = () => (located.includes(view.sensor) ? view.sensor : inOrder("x")[0]);
  const inOrder = (axis) => {
    const place = new Map(located.map((sensor) => [sensor, sensorMap.pixel(sensor)[axis]]));
    return [...located].sort((a, b) => place.get(a) - place.get(b));
  };
  // In order along an axis, so that every sensor is reached.
  const step = (axis, by) => () => {
    const order = inOrder(axis);
    moveTo(order.at((order.indexOf(sensorMap.cursor ?? first()) + by) % order.length));
  };
  const select = () => sensorMap.select(sensorMap.cursor ?? first());
  const zoom = (by) => () => {
    const around = sensorMap.markers.get(sensorMap.cursor)?.getLatLng() ?? map.getCenter();
    map.setZoomAround(around, map.getZoom() + by);
  };
  const actions = {
    ArrowRight: step("x", 1), ArrowLeft: step("x", -1), ArrowDown: step("y", 1), ArrowUp: step("y", -1),
    Enter: select, " ": select, "+": zoom(1), "=": zoom(1), "-": zoom(-1), Home: () => sensorMap.fit(),
  };
  frame.addEventListener("keydown", (event) => {
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  });
  frame.addEventListener("focus", () => frame.matches(":focus-visible") && moveTo(first()));
  frame.addEventListener("blur", () => sensorMap.cursor !== null && moveTo(null));
}
