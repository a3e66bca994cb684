// The fill of each sensor, and a legend of [colour, meaning].

function colouring(view, set, key) {
  const { colours } = view.data;
  const column = set.column(key);
  if (key === "plain" || !set.status) return { fills: view.sensors.map(() => colours.unknown), legend: [] };
  if (key === "clusters" && set.layer.clusters) return byCluster(view, set);
  if (column?.shades) return byShade(column, colours.unknown);
  const fillOf = { kept: colours.kept, dropped: colours.dropped, "not judged": "white" };
  const legend = Object.entries(fillOf)
    .map(([status, fill]) => [fill, status, set.status.filter((each) => each === status).length])
    .filter(([, , count]) => count)
    .map(([fill, status, count]) => [fill, `${count} ${status}`]);
  if (key !== "status") legend.push([null, `That colouring is ${view.unmeasured(key)}.`]);
  return { fills: set.status.map((status) => fillOf[status]), legend };
}

function byCluster(view, { layer: { clusters } }) {
  const fillOf = view.data.colours.clusters;
  const found = Object.entries(CLUSTER_MEANINGS).filter(([kind]) => Object.values(clusters).includes(kind));
  return {
    fills: view.sensors.map((sensor) => fillOf[clusters[sensor] ?? "none"]),
    legend: [...found.map(([kind, meaning]) => [fillOf[kind], `${kind}: ${meaning}`]), [fillOf.none, "in no cluster"]],
  };
}

function byShade({ key, title, values, format, shades }, unknown) {
  const known = values.filter((value) => value !== null).sort((a, b) => a - b);
  // A few extreme sensors would leave all others in one shade.
  const tail = Math.floor(known.length / 50);
  const [low, high] = key === "frequency" ? [0, 1] : [known[tail], known.at(-1 - tail)];
  const shade = (value) => {
    const share = Math.min(1, Math.max(0, (value - low) / (high - low || 1)));
    return shades[Math.round(share * (shades.length - 1))];
  };
  const signs = { 0: known[0] < low ? "≤ " : "", 1: known.at(-1) > high ? "≥ " : "" };
  const stops = (high > low ? [0, 0.25, 0.5, 0.75, 1] : [0]).map((share) => {
    const value = low + share * (high - low);
    return [shade(value), `${signs[share] ?? ""}${format(value)}`];
  });
  return {
    fills: values.map((value) => (value === null ? unknown : shade(value))),
    legend: [[null, `${title}:`], ...stops, ...(known.length < values.length ? [[unknown, "none"]] : [])],
  };
}

function drawLegend(box, legend) {
  box.replaceChildren();
  for (const [colour, meaning] of legend) {
    const entry = element("span", box);
    if (colour) element("i", entry).style.background = colour;
    entry.append(meaning);
  }
}
