// Places the boxes of a directed graph in rows. Arrows are [from, to] pairs of ids.

export const BOX = { width: 168, height: 62 };
const GAP = { x: 14, y: 40 };
const LANE = 2;
const MARGIN = 4;

/** Split a graph into its connected parts, each {ids, arrows}. */
export function connectedGroups(ids, arrows) {
  const groups = new Map([...ids].map((id) => [id, { ids: [id], arrows: [] }]));
  for (const ends of arrows) {
    const [large, small] = ends.map((id) => groups.get(id)).sort((a, b) => b.ids.length - a.ids.length);
    if (large !== small) {
      small.ids.forEach((id) => groups.set(id, large));
      large.ids.push(...small.ids);
      large.arrows.push(...small.arrows);
    }
    large.arrows.push(ends);
  }
  return [...new Set(groups.values())];
}

/** Give the `boxes` as {id, x, y}, the `lines` as lists of [x, y], and the `width` and `height`. */
export function layOut({ ids, arrows }) {
  const depth = depths(ids, arrows);
  const rows = [];
  const add = (row, width, id) => {
    const node = { id, row, width, above: [], below: [] };
    (rows[row] ??= []).push(node);
    return node;
  };
  const nodes = new Map(ids.map((id) => [id, add(depth.get(id), BOX.width, id)]));

  // An arrow that skips rows gets a narrow lane in each, so that it never runs behind a box.
  // Arrows from one box share their lanes.
  const routes = arrows.map(([from, to]) => {
    const [source, target] = [nodes.get(from), nodes.get(to)];
    const route = [source];
    for (let row = source.row + 1; row < target.row; row++) {
      route.push((route.at(-1).lane ??= add(row, LANE)));
    }
    route.push(target);
    route.slice(1).forEach((node, index) => {
      node.above.push(route[index]);
      route[index].below.push(node);
    });
    return route;
  });

  // Sorting each row by where its neighbours are, down and up in turn, undoes most crossings.
  const widthOf = (row) => row.reduce((sum, node) => sum + node.width + GAP.x, -GAP.x);
  const width = Math.max(...rows.map(widthOf)) + 2 * MARGIN;
  const place = (row) => {
    let x = (width - widthOf(row)) / 2;
    for (const node of row) {
      node.middle = x + node.width / 2;
      x += node.width + GAP.x;
    }
  };
  rows.forEach(place);
  for (const side of ["above", "below", "above"]) {
    const pull = (node) =>
      node[side].reduce((sum, other) => sum + other.middle, 0) / node[side].length || node.middle;
    for (const row of side === "above" ? rows : rows.toReversed()) {
      place(row.sort((a, b) => pull(a) - pull(b)));
    }
  }

  const top = (node) => MARGIN + node.row * (BOX.height + GAP.y);
  const through = (node) => [
    [node.middle, top(node)],
    [node.middle, top(node) + BOX.height],
  ];
  return {
    width,
    height: top(rows.at(-1)[0]) + BOX.height + MARGIN,
    boxes: rows
      .flat()
      .filter(({ id }) => id)
      .map((node) => ({ id: node.id, x: node.middle - BOX.width / 2, y: top(node) })),
    lines: routes.map((route) => route.flatMap(through).slice(1, -1)),
  };
}

/** Give each id the length of the longest chain that leads to it. */
function depths(ids, arrows) {
  const leaving = Map.groupBy(arrows, ([from]) => from);
  const waiting = new Map(ids.map((id) => [id, 0]));
  arrows.forEach(([, to]) => waiting.set(to, waiting.get(to) + 1));
  const depth = new Map(ids.map((id) => [id, 0]));
  const free = ids.filter((id) => !waiting.get(id));
  while (waiting.size) {
    // Merged branches or edited files can hold a circle, which is entered anywhere.
    const id = free.pop() ?? waiting.keys().next().value;
    waiting.delete(id);
    for (const [, to] of leaving.get(id) ?? []) {
      if (!waiting.has(to)) continue;
      depth.set(to, Math.max(depth.get(to), depth.get(id) + 1));
      waiting.set(to, waiting.get(to) - 1);
      if (!waiting.get(to)) free.push(to);
    }
  }
  return depth;
}
