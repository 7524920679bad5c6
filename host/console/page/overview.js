// All queries, side by side.
import { el, fill, whenChanged } from "./dom.js";
import { bytes, count, instant, seconds } from "./format.js";
import { bar, card, scroller, stateLabel, table } from "./widgets.js";

const COLUMNS = [
  "query",
  "state",
  ...["events", "results", "late", "lag", "held", "watermark (UTC)"].map((title) => [title, "number"]),
];

const cellsOf = (query) => [
  query.name,
  query.state,
  count(query.events),
  count(query.results),
  count(query.late),
  seconds(query.lag_seconds),
  bytes(query.held_bytes),
  instant(query.watermark),
];

export function overview() {
  const body = scroller("Queries");
  const show = whenChanged((rows) => {
    if (rows.length)
      fill(
        body,
        table(
          COLUMNS,
          rows.map(([name, state, ...rest]) => [name, stateLabel(state), ...rest]),
        ),
      );
    else fill(body, el("p", { class: "empty" }, "No queries yet."));
  });
  const hint = el("span", { class: "hint" }, "Choose a stream or a query in the diagram to follow it");
  return {
    element: card(bar(el("h2", {}, "Queries"), hint), body),
    update: ({ queries }) => show(queries.map(cellsOf)),
  };
}
