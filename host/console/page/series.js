// Chooses what a chart of messages shows.
import { termText, valueOf } from "./terms.js";

export const MOST_SERIES = 6;

/** The columns that hold only numbers, and then the count of rows. That of a template's instance is a name. */
export function measuresOf(messages, columns) {
  const rows = messages.flatMap((message) => message.rows);
  const numeric = columns.filter((name, i) => {
    const terms = rows.map((row) => row.terms[i]).filter((term) => term !== undefined);
    return name !== "instance" && terms.length && terms.every((term) => Number.isFinite(valueOf(term)));
  });
  return [...numeric, `number of ${messages.at(-1).unit}s`];
}

/** Gives {name, points} for each combination of the columns that are no measures. A point is [milliseconds, value]. */
export function seriesOf(messages, columns, measures, measure, prefixes) {
  const usable = (point) => point.every(Number.isFinite);
  const column = columns.indexOf(measure);
  if (column < 0)
    return [{ name: "", points: messages.map(({ time, total }) => [Date.parse(time), total]).filter(usable) }];

  const named = new Map();
  for (const { time, terms } of messages.flatMap((message) => message.rows)) {
    const point = [Date.parse(time), valueOf(terms[column])];
    if (!usable(point)) continue;
    const name = terms
      .filter((_, i) => !measures.includes(columns[i]))
      .map((term) => termText(term, prefixes))
      .join(" · ");
    if (!named.has(name)) named.set(name, []);
    named.get(name).push(point);
  }
  const points = [...named.values()].flat();
  // Names that hardly recur, such as those of events, make no lines.
  if (named.size > MOST_SERIES && named.size * 2 > points.length) return [{ name: "", points, scattered: true }];
  return [...named.keys()].sort().map((name) => ({ name, points: named.get(name) }));
}
