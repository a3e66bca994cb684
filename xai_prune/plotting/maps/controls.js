// The menus of a map, and the card with one sensor's details.

function addMenu(view, parent, label, choices, current, choose) {
  const select = element("select", element("label", parent, label));
  select.ariaLabel = label;
  select.onchange = () => choose(select.value);
  view.follow(() => [view.kept, current()], () => {
    select.replaceChildren(...choices().map(([value, text]) => new Option(text, value)));
    select.value = current();
    select.disabled = select.length < 2;
  });
}

function addSwitch(parent, label, toggle) {
  const box = element("label", parent, "", "switch");
  const input = Object.assign(element("input", box), { type: "checkbox" });
  box.append(label);
  input.onchange = () => toggle(input.checked);
  return input;
}

function addMethodMenu(view, parent) {
  const choices = () => {
    const { method, best } = view.best.layer;
    const methods = view.layers.map((layer) => [layer.method, layer.method]);
    if (!method) return [["", "no set"]];
    if (!best) return methods;
    const role = view.kept === view.data.recommended ? "recommended" : "best of this size";
    return [["", `${role} (${method})`], ...(methods.length > 1 ? methods : [])];
  };
  const current = () => (choices().find(([value]) => value === view.method) ?? choices()[0])[0];
  addMenu(view, parent, "Method", choices, current, (method) => view.show({ method: method || null }));
}

// [key, title] of each colouring that some set has.
function colourings(view) {
  const has = (part) => view.data.layers.some((layer) => layer[part]);
  const parts = { skill: view.data.ends?.no_sensors && "errors", frequency: "frequency", share: "share", clusters: "clusters" };
  const offered = view.best.known.filter(({ key }) => has(key.startsWith("error") ? "errors" : parts[key]));
  return [["status", "Kept or dropped"], ...offered.map(({ key, title }) => [key, title]), ["plain", "Nothing"]];
}

function addMapMenus(view, parent, map) {
  addMenu(view, parent, "Colour by", () => colourings(view), () => view.colour, (colour) => view.show({ colour }));
  if (view.data.layers.some(({ graph }) => graph)) {
    const input = addSwitch(parent, "Learned graph", (graph) => view.show({ graph }));
    view.follow(() => [view.graph], () => (input.checked = view.graph));
  }
  if (view.data.basemap) {
    const streets = L.tileLayer(view.data.basemap.url, { ...view.data.basemap, maxZoom: 20 });
    addSwitch(parent, "Street map (online)", (on) => (on ? streets.addTo(map) : streets.remove()));
  }
}

// The card floats, so that nothing moves under the pointer, and on the far side from the pointer.
function addDetails(view) {
  const card = Object.assign(element("aside", document.body), { id: "detail", ariaLive: "polite" });
  const clear = () => view.show({ sensor: null });
  addEventListener("keydown", ({ key }) => key === "Escape" && clear());
  addEventListener("pointerdown", ({ target, clientY }) => {
    if (!card.contains(target)) card.classList.toggle("high", clientY > innerHeight / 2);
  }, true);
  view.follow(() => [view.set, view.sensor], () => {
    card.replaceChildren();
    card.hidden = view.sensor === null;
    if (card.hidden) return;
    Object.assign(element("button", card, "×"), { ariaLabel: "Close the details", onclick: clear });
    element("b", card, view.fullName(view.sensor));
    const { kept, best } = view.set.layer;
    if (kept) element("div", card, best ? `In the best set of ${kept}` : `In the set: ${view.set.title}`, "note");
    for (const [title, text] of sensorFacts(view, view.set, view.sensor)) {
      element("span", element("div", card), `${title}: `, "note").after(text);
    }
  });
}

function sensorFacts(view, set, sensor) {
  const facts = set.columns
    .filter((column) => !["id", "name"].includes(column.key) && cellText(column, sensor))
    .map((column) => [column.title, cellText(column, sensor)])
    .map(([title, text]) => [title, title === "Cluster" ? `${text} (${CLUSTER_MEANINGS[text]})` : text]);
  const names = (part, title, name = (other) => view.name(other)) => {
    const others = set.layer[part]?.[sensor];
    return [title, others ? others.map(name).join(", ") || "nobody" : view.unmeasured(part)];
  };
  const status = view.data.ends && set.status?.[sensor];
  if (status === "dropped") facts.push(names("covering", "Covered by"));
  if (status === "kept") facts.push(names("reliant", "Relied on by"));
  if (status === "kept" && set.layer.substitutes) {
    facts.push(names("substitutes", "Substitutes", ([other, share]) => `${view.name(other)} (${share})`));
  }
  return facts;
}

// A map that fills a page of its own, as folium's does.
function drawMapPage(map, data) {
  const view = new View(data);
  const menus = element("div", null, "", "controls");
  document.body.classList.add("map-page");
  map.getContainer().before(menus);
  const sizes = () => view.sizes.map((kept) => [kept, kept]);
  addMenu(view, menus, "Sensors kept", sizes, () => view.kept, (kept) => view.show({ kept: Number(kept) }));
  addMethodMenu(view, menus);
  addMapMenus(view, menus, map);
  new SensorMap(map, view);
  addDetails(view);
  new ResizeObserver(() => map.invalidateSize()).observe(map.getContainer());
}
