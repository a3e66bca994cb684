// Where markers and their names go on the screen.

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

const LABEL = { font: "600 11px system-ui, sans-serif", height: 13, longest: 24, most: 300 };
const ruler = Object.assign(element("canvas").getContext("2d"), { font: LABEL.font });

function shortened(name) {
  const signs = [...name];
  const half = LABEL.longest / 2;
  return signs.length > LABEL.longest ? [...signs.slice(0, half), "…", ...signs.slice(1 - half)].join("") : name;
}

// Of `wanted` [{text, point, marker, urgent, rare}], in order, those with room inside `frame` and off every
// obstacle but their own marker. Each gets a `box`. An urgent one may be `far`, and need a line.
function placeLabels(wanted, obstacles, frame, radius) {
  const directions = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, 1], [1, 1], [-1, -1]];
  const [taken, named] = [[...obstacles], []];
  // Each try looks at every obstacle, so a crowd gets fewer names.
  return wanted.slice(0, Math.min(LABEL.most, 1e5 / taken.length)).flatMap((label) => {
    const half = L.point(ruler.measureText(label.text).width / 2 + 1, LABEL.height / 2);
    for (const gap of label.urgent ? [2, 12, 24, 38, 54] : [2]) {
      for (const [dx, dy] of directions) {
        const reach = (radius + gap) / Math.hypot(dx, dy);
        const corner = label.point.add([dx * reach, dy * reach]);
        const middle = corner.add([dx * half.x, dy * half.y]);
        const box = L.bounds(middle.subtract(half), middle.add(half));
        const leader = L.bounds(label.point, corner);
        const isFree = !taken.some((other) => other !== label.marker && other.overlaps(box));
        // A line across another marker could be taken for that one's, so few labels may have one.
        const crossed = label.rare ? named : taken.filter((other) => other !== label.marker);
        if (isFree && frame.contains(box) && (gap === 2 || !crossed.some((other) => other.overlaps(leader)))) {
          taken.push(box, leader);
          named.push(box);
          return [{ ...label, box, corner, far: gap > 2 }];
        }
      }
    }
    return [];
  });
}
