// Registers a stream.
import { json, path } from "./api.js";
import { el } from "./dom.js";
import { refresh } from "./monitor.js";
import { go } from "./routes.js";
import { SAMPLE_STREAM } from "./samples.js";
import { bar, card, checkbox, field, filledIn, folded, form, outcome, submitRow } from "./widgets.js";

export function newStreamView(network) {
  const iri = el("input", {
    name: "iri",
    value: network.streams.length ? "" : SAMPLE_STREAM,
    required: true,
    autocomplete: "off",
    spellcheck: "false",
  });
  const mapping = el("textarea", {
    class: "code",
    rows: 6,
    spellcheck: "false",
    placeholder: "CONSTRUCT { [] <http://example.org/degrees> ?degrees } {}",
  });
  const settings = folded(
    "Settings",
    checkbox("Stamp events as they arrive", "arrival-time"),
    field(
      "Property that holds an event's time",
      el("input", { name: "time-property", placeholder: "http://www.w3.org/ns/prov#generatedAtTime" }),
    ),
    field("Mapping for CSV and JSON lines", mapping),
    field("Field that holds a record's time", el("input", { name: "time-field", placeholder: "time" })),
  );
  const told = outcome();

  async function register() {
    const name = iri.value.trim().replace(/^<(.*)>$/, "$1");
    const target = path`/streams/${name}`;
    // A PUT would replace the settings of a stream that is there.
    const spellings = [name, `${location.origin}/streams/${name}`];
    if (network.streams.some((stream) => spellings.includes(stream.iri)))
      throw new Error("that stream is registered already");
    const stream = await json("PUT", target, {
      parameters: filledIn(settings),
      body: mapping.value.trim() ? mapping.value : undefined,
    });
    await refresh();
    go("stream", stream.iri);
  }

  const hint = el(
    "p",
    { class: "hint" },
    "A whole IRI, or a short name such as posts, which a query then reads as <posts>.",
  );
  const element = card(
    bar(el("h2", {}, "New stream")),
    form(told.run(register), field("Name or IRI", iri), hint, settings, submitRow("Register stream", told)),
  );
  return { element, update: (next) => (network = next) };
}
