// What an empty server shows: the way to a first result.
import { path, request } from "./api.js";
import { el } from "./dom.js";
import { refresh } from "./monitor.js";
import { go } from "./routes.js";
import { SAMPLE_STREAM, sampleEvents, sampleQuery } from "./samples.js";
import { button, outcome } from "./widgets.js";

const QUERY = "warmth";
const EVENTS = 30;
const STEPS = [
  ["Register a stream", "It carries events: RDF graphs with a time."],
  ["Register a query", "It is SPARQL over a window of that stream."],
  ["Post events", "Results follow as a live table and chart."],
];

async function runExample() {
  const stream = path`/streams/${SAMPLE_STREAM}`;
  const now = Math.floor(Date.now() / 1000);
  const times = Array.from({ length: EVENTS }, (_, i) => (now - EVENTS + 1 + i) * 1000);
  await request("PUT", stream);
  await request("PUT", path`/queries/${QUERY}`, { body: sampleQuery(SAMPLE_STREAM) });
  await request("POST", stream, { body: sampleEvents(times), type: "application/trig" });
  await refresh();
  go("query", QUERY);
}

export function welcomeView() {
  const told = outcome();
  const element = el(
    "section",
    { class: "card welcome" },
    el("h2", {}, "Nothing is running yet"),
    el(
      "ol",
      {},
      STEPS.map(([step, gloss]) => el("li", {}, el("strong", {}, step), gloss)),
    ),
    el(
      "div",
      { class: "row" },
      button("Run an example", told.run(runExample), "primary"),
      el("a", { href: "#/new-stream", class: "button" }, "New stream"),
    ),
    el("p", { class: "hint" }, "The example takes all three steps, with the temperatures of three rooms."),
    told.element,
  );
  return { element };
}
