// A query that is registered: its counts, text, results and plan.
import { path, request, text } from "./api.js";
import { el, fill, setText, whenChanged } from "./dom.js";
import { editor } from "./editor.js";
import { bytes, count, instant, seconds } from "./format.js";
import { refresh } from "./monitor.js";
import { plan } from "./plan.js";
import { postForm, takesPosts } from "./post_form.js";
import { results } from "./results.js";
import { prefixesOf } from "./terms.js";
import { bar, button, card, figures, folded, form, outcome, removeButton, stateLabel, submitRow } from "./widgets.js";

const isStopped = ({ state }) => state === "paused" || state === "failed";

/** The server takes `param=x=1`, and reports it as `param.x`. */
const asParameters = (settings) =>
  Object.entries(settings).map(([name, value]) =>
    name.startsWith("param.") ? ["param", `${name.slice("param.".length)}=${value}`] : [name, value],
  );

function textCard(query, editable) {
  const readOnly = !editable || query.template !== null;
  const source = editor({ key: `query ${query.name}`, text: query.text, label: "Query", readOnly });
  const told = outcome();
  async function replace() {
    if (readOnly) return null;
    const put = (body) =>
      request("PUT", path`/queries/${query.name}`, { body, parameters: asParameters(query.settings) });
    if (!(await source.send(put))) return null;
    await refresh();
    return "Registered.";
  }
  const facts = Object.entries(query.settings).map(([name, value]) => `${name} ${value}`);
  if (query.template !== null) facts.unshift(`an instance of ${query.template}`);
  const head = bar(el("h3", {}, "Query"), el("span", { class: "hint" }, facts.join(" · ")));
  return {
    element: card(head, form(told.run(replace), source.element, !readOnly && submitRow("Replace", told))),
    close: source.close,
  };
}

export function queryView(query, network) {
  const target = path`/queries/${query.name}`;
  // A token that may only instantiate can remove its instances by their template's path.
  const removal = query.template === null ? target : path`/templates/${query.template}/instances/${query.name}`;
  const told = outcome();
  const state = el("span");
  const counts = figures();
  const notes = el("div", { class: "notes" });
  const toggle = button("", told.run(pauseOrResume), "changes");
  const source = textCard(query, network.health.editable);
  const inputs = network.streams.filter((stream) => query.reads.includes(stream.iri) && takesPosts(stream));
  const poster = network.health.editable && inputs.length > 0 ? postForm(inputs) : null;
  const posting = poster && folded("Post an event", poster.element);
  const planned = plan(() => text("GET", `${target}/plan`));
  const live = results({
    title: "Results",
    target: `${target}/results`,
    prefixes: prefixesOf([query]),
    waiting: "No results yet. They appear when an event closes a window in which the query finds something.",
  });

  async function pauseOrResume() {
    await request("POST", `${target}/${isStopped(query) ? "resume" : "pause"}`);
    await refresh();
  }

  const showState = whenChanged((name) => fill(state, stateLabel(name)));
  const showNotes = whenChanged(([error, warnings]) =>
    fill(
      notes,
      error && el("pre", { class: "problem" }, error),
      warnings.map((warning) => el("pre", {}, warning)),
    ),
  );

  function update(next) {
    query = next.queries.find(({ name }) => name === query.name);
    showState(query.state);
    showNotes([query.error, query.notes]);
    setText(toggle, isStopped(query) ? "Resume" : "Pause");
    toggle.hidden = query.state === "finished";
    counts.show({
      Events: count(query.events),
      Evaluations: count(query.evaluations),
      Results: count(query.results),
      Late: count(query.late),
      Rejected: count(query.rejected),
      Missed: count(query.missed),
      Lag: seconds(query.lag_seconds),
      Backlog: bytes(query.backlog_bytes),
      Held: bytes(query.held_bytes),
      "Watermark (UTC)": instant(query.watermark),
    });
    poster?.update(next);
    if (query.state === "running") live.reopen();
  }

  posting?.classList.add("card");
  posting?.toggleAttribute("open", query.results === 0);
  const title = el("h2", {}, el("span", { class: "name" }, query.name), state);
  const element = [
    card(
      bar(title, toggle, removeButton(`the query ${query.name}`, removal, told)),
      told.element,
      counts.element,
      notes,
    ),
    el(
      "div",
      { class: "columns" },
      el("div", { class: "cards" }, source.element, posting, planned.element),
      live.element,
    ),
  ];
  return { element, update, parts: [source, live] };
}
