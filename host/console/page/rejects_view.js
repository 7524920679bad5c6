// The latest events that were left out, and why.
import { json } from "./api.js";
import { el, fill, whenChanged } from "./dom.js";
import { instant, lastPart } from "./format.js";
import { bar, card } from "./widgets.js";

function entry({ at, kind, stream, query, reason, text }) {
  const where = [stream && `stream ${lastPart(stream)}`, query && `query ${query}`, `${instant(at)} UTC`];
  return el(
    "li",
    {},
    el(
      "p",
      { class: "row" },
      el("span", { class: `state ${kind}` }, kind),
      el("span", { class: "hint", title: stream }, where.filter(Boolean).join(" · ")),
    ),
    el("p", { class: "reason" }, reason),
    text !== "" && el("pre", {}, text),
  );
}

export function rejectsView() {
  const body = el("div");
  const show = whenChanged(({ rejects, refusal }) => {
    if (rejects?.length) fill(body, el("ol", { class: "rejects" }, rejects.reverse().map(entry)));
    else fill(body, el("p", { class: "empty" }, refusal ?? "No event has been rejected."));
  });
  const update = () =>
    json("GET", "/rejects").then(show, (problem) => problem.status && show({ refusal: problem.message }));
  return {
    element: card(bar(el("h2", {}, "Rejected events"), el("span", { class: "hint" }, "The latest first")), body),
    update,
  };
}
