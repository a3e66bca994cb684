// The view is kept in the page's address, so that a reload or a colleague gets the same one.

function readAddress(view) {
  const given = new URLSearchParams(location.hash.slice(1));
  const among = (name, choices) => choices.find((each) => String(each) === given.get(name)) ?? view.defaults[name];
  const sensor = view.data.ids.indexOf(given.get("sensor"));
  view.show({
    kept: among("kept", view.sizes),
    method: among("method", view.data.layers.map(({ method }) => method)),
    colour: among("colour", colourings(view).map(([key]) => key)),
    graph: among("graph", [true]),
    sensor: sensor < 0 ? null : sensor,
  });
}

function keepInAddress(view) {
  const names = Object.keys(view.defaults);
  const write = () => {
    const changed = names
      .filter((name) => view[name] !== view.defaults[name])
      .map((name) => [name, name === "sensor" ? view.data.ids[view.sensor] : view[name]]);
    history.replaceState(null, "", `${location.href.split("#")[0]}${changed.length ? "#" : ""}${new URLSearchParams(changed)}`);
  };
  readAddress(view);
  view.follow(() => names.map((name) => view[name]), write);
  addEventListener("hashchange", () => readAddress(view));
}
