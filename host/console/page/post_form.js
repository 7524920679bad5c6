// Posts events to a stream. It offers a new sample for as long as the text has not been changed.
import { json, path } from "./api.js";
import { el } from "./dom.js";
import { counted, lastPart } from "./format.js";
import { refresh } from "./monitor.js";
import { nextTime, sampleEvents } from "./samples.js";
import { form, outcome } from "./widgets.js";

const FORMATS = {
  TriG: "application/trig",
  "N-Quads": "application/n-quads",
  Turtle: "text/turtle",
  "JSON-LD": "application/ld+json",
  CSV: "text/csv",
  "JSON lines": "application/x-ndjson",
};

export const takesPosts = (stream) => !stream.producer && !stream.ended;

export function postForm(streams) {
  const options = (pairs) => pairs.map(([label, value]) => el("option", { value, title: value }, label));
  const input = el("textarea", { class: "code", rows: 9, "aria-label": "Events", required: true, spellcheck: "false" });
  const format = el("select", { "aria-label": "Format" }, options(Object.entries(FORMATS)));
  const target = el(
    "select",
    { "aria-label": "Stream", hidden: streams.length < 2, onchange: offerSample },
    options(streams.map(({ iri }) => [lastPart(iri), iri])),
  );
  const told = outcome();
  let sample = "";

  function offerSample() {
    const stream = streams.find(({ iri }) => iri === target.value);
    if (stream && input.value === sample)
      input.value = sample = stream.mapping ? "" : sampleEvents([nextTime(stream)]);
    input.placeholder = stream?.mapping ? "CSV with its header, or JSON, for this stream's mapping" : "";
  }

  async function post() {
    const taken = await json("POST", path`/streams/${target.value}`, { body: input.value, type: format.value });
    await refresh();
    offerSample();
    const posted = `Posted ${counted(taken.events, "event")} with ${counted(taken.triples, "triple")}.`;
    return [posted, ...taken.notes.map((note) => `Note: ${note}.`)].join(" ");
  }

  function update(network) {
    const latest = () => streams.find(({ iri }) => iri === target.value)?.latest;
    const before = latest();
    streams = network.streams;
    if (latest() !== before && document.activeElement !== input) offerSample();
  }

  offerSample();
  const controls = el("div", { class: "row" }, el("button", {}, "Post"), target, format, told.element);
  return { element: form(told.run(post), input, controls), update };
}
