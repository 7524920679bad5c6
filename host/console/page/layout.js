// Places the nodes of a directed graph in columns, so that every edge runs from left to right.

export const NODE = { width: 184, height: 56 };
const COLUMN_GAP = 48;
const ROW_GAP = 12;
const LANE_HEIGHT = 4;

/** Each node's column: the length of the longest path to it. A source stands just before its first reader. */
function columnsOf(ids, edges) {
  const columns = new Map(ids.map((id) => [id, 0]));
  // The rounds are counted, so that even a cycle would end.
  for (let round = 0, moved = true; moved && round < ids.length; round++) {
    moved = false;
    for (const { from, to } of edges) {
      if (columns.get(to) > columns.get(from)) continue;
      columns.set(to, columns.get(from) + 1);
      moved = true;
    }
  }
  for (const id of ids.filter((each) => columns.get(each) === 0)) {
    const readers = edges.filter((edge) => edge.from === id).map((edge) => columns.get(edge.to));
    if (readers.length) columns.set(id, Math.min(...readers) - 1);
  }
  return columns;
}

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

/** Stacks a column's slots, each as near to the level of those that feed it as there is room for. */
function stack(slots) {
  const wish = (slot) => (slot.inputs.length ? mean(slot.inputs.map((input) => input.y)) : Number.MAX_VALUE);
  slots.sort((a, b) => wish(a) - wish(b));
  let top = 0;
  for (const slot of slots) {
    slot.y = Math.max(top + slot.height / 2, slot.inputs.length ? wish(slot) : 0);
    top = slot.y + slot.height / 2 + ROW_GAP;
  }
  return top - ROW_GAP;
}

function curveThrough(slots) {
  const pieces = slots.slice(1).map((slot, i) => {
    const middle = slot.x - COLUMN_GAP / 2;
    const end = i === slots.length - 2 ? "m-6 -4l6 4l-6 4" : `h${NODE.width}`;
    return `C${middle} ${slots[i].y} ${middle} ${slot.y} ${slot.x - 8} ${slot.y}h6${end}`;
  });
  return `M${slots[0].x + NODE.width} ${slots[0].y}${pieces.join("")}`;
}

/** Gives the size, each node's corner in reading order, and for each edge the data of an SVG path. */
export function layOut(ids, edges) {
  const columns = [];
  const slots = new Map();
  function slotAt(id, column, height) {
    const key = `${column} ${id}`;
    if (!slots.has(key)) {
      slots.set(key, { id, height, x: column * (NODE.width + COLUMN_GAP), y: 0, inputs: [] });
      (columns[column] ??= []).push(slots.get(key));
    }
    return slots.get(key);
  }

  const columnOf = columnsOf(ids, edges);
  const own = (id) => slotAt(id, columnOf.get(id), NODE.height);
  ids.forEach(own);
  // An edge that skips columns gets a lane in each, so that it passes behind no node.
  const routes = edges.map(({ from, to }) => {
    const route = [own(from)];
    for (let column = columnOf.get(from) + 1; column < columnOf.get(to); column++) {
      route.push(slotAt(from, column, LANE_HEIGHT));
    }
    route.push(own(to));
    route.slice(1).forEach((slot, i) => slot.inputs.push(route[i]));
    return route;
  });

  const height = columns.reduce((tallest, column) => Math.max(tallest, stack(column)), 0);
  const nodes = columns.flat().filter((slot) => slot === own(slot.id));
  return {
    width: Math.max(0, columns.length * (NODE.width + COLUMN_GAP) - COLUMN_GAP),
    height,
    corners: nodes.map(({ id, x, y }) => ({ id, x, y: y - NODE.height / 2 })),
    curves: routes.map(curveThrough),
  };
}
