// Registers a query or a template.
import { path, request } from "./api.js";
import { el } from "./dom.js";
import { editor } from "./editor.js";
import { refresh } from "./monitor.js";
import { plan } from "./plan.js";
import { go } from "./routes.js";
import { SAMPLE_STREAM, sampleQuery, sampleTemplate } from "./samples.js";
import { bar, card, checkbox, field, filledIn, folded, form, nameInput, outcome, submitRow } from "./widgets.js";

function settingsFields() {
  const entail = el(
    "select",
    { name: "entail" },
    el("option", { value: "" }, "default"),
    ["none", "rdfs", "owl-rl"].map((name) => el("option", {}, name)),
  );
  const fields = [
    field("Lateness", el("input", { name: "lateness", placeholder: "such as 5s" })),
    field("Move on when idle for", el("input", { name: "idle", placeholder: "such as 2s" })),
    field("Entailment", entail),
  ];
  return folded(
    "Settings",
    el("div", { class: "row" }, fields),
    checkbox("Evaluate empty windows too", "report-empty"),
  );
}

/** `kind` is "query" or "template". The text starts as a sample that reads `stream`. */
export function newQueryView(network, kind, stream) {
  const template = kind === "template";
  const list = template ? "templates" : "queries";
  const naming = nameInput(kind, () => network[list].map(({ name }) => name));
  const planned = plan();
  const text = (template ? sampleTemplate : sampleQuery)(stream ?? network.streams[0]?.iri ?? SAMPLE_STREAM);
  const source = editor({
    key: `new-${kind} ${stream}`,
    text,
    label: template ? "Template" : "Query",
    onPlan: planned.show,
  });
  const settings = settingsFields();
  const told = outcome();

  async function register() {
    const name = naming.name();
    const put = (body) => request("PUT", path`/${list}/${name}`, { body, parameters: filledIn(settings) });
    if (!(await source.send(put))) return;
    await refresh();
    go(template ? "templates" : "query", name);
  }

  source.check();
  const hint =
    !network.streams.length &&
    el(
      "p",
      { class: "hint" },
      "A query reads streams, so ",
      el("a", { href: "#/new-stream" }, "register one"),
      " first.",
    );
  const element = [
    card(
      bar(el("h2", {}, `New ${kind}`)),
      form(told.run(register), hint, naming.element, source.element, settings, submitRow(`Register ${kind}`, told)),
    ),
    !template && planned.element,
  ];
  return { element, update: (next) => (network = next), parts: [source] };
}
