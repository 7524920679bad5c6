// The templates, and one of them with its instances.
import { path, request } from "./api.js";
import { el, fill, whenChanged } from "./dom.js";
import { editor } from "./editor.js";
import { refresh } from "./monitor.js";
import { go } from "./routes.js";
import {
  bar,
  button,
  card,
  field,
  filledIn,
  form,
  nameInput,
  outcome,
  removeButton,
  stateLabel,
  submitRow,
} from "./widgets.js";

function instanceForm(template, queryNames) {
  const naming = nameInput(template.name, queryNames);
  const inputs = template.parameters.map(({ name, declaration }) =>
    field(el("code", {}, declaration), el("input", { name, autocomplete: "off", spellcheck: "false" })),
  );
  const values = el("div", { class: "stack" }, inputs);
  const told = outcome();
  async function start() {
    const name = naming.name();
    await request("PUT", path`/templates/${template.name}/instances/${name}`, {
      body: JSON.stringify(filledIn(values)),
      type: "application/json",
    });
    await refresh();
    go("query", name);
  }
  return card(
    bar(el("h3", {}, "New instance")),
    form(told.run(start), naming.element, values, submitRow("Start instance", told)),
  );
}

function templateCards(template, network) {
  const told = outcome();
  const source = editor({ text: template.text, label: "Template", readOnly: true });
  const instances = el("div", { class: "choices" });
  const showInstances = whenChanged((pairs) => {
    const buttons = pairs.map(([name, state]) => button([name, stateLabel(state)], () => go("query", name)));
    fill(instances, buttons.length ? buttons : el("p", { class: "hint" }, "None yet."));
  });
  const remove = removeButton(`the template ${template.name}`, path`/templates/${template.name}`, told, "templates");
  const element = el(
    "div",
    { class: "columns" },
    card(bar(el("h3", {}, template.name), remove), told.element, el("div", { class: "stack" }, source.element)),
    el(
      "div",
      { class: "cards" },
      card(bar(el("h3", {}, "Instances")), instances),
      network.health.editable && instanceForm(template, () => network.queries.map(({ name }) => name)),
    ),
  );
  function update(next) {
    network = next;
    showInstances(
      next.queries.filter((query) => query.template === template.name).map(({ name, state }) => [name, state]),
    );
  }
  return { element, update };
}

/** `template` is the one to show, if there is any. */
export function templatesView(template, network) {
  const list = el("div", { class: "choices" });
  const details = template && templateCards(template, network);
  const showList = whenChanged((names) => {
    const buttons = names.map((name) =>
      el(
        "button",
        { type: "button", "aria-current": String(name === template?.name), onclick: () => go("templates", name) },
        name,
      ),
    );
    fill(
      list,
      buttons.length
        ? buttons
        : el(
            "p",
            { class: "empty" },
            "No templates. A template is a query with parameters, and each instance fills them in.",
          ),
    );
  });
  function update(next) {
    showList(next.templates.map(({ name }) => name));
    details?.update(next);
  }
  const head = bar(
    el("h2", {}, "Templates"),
    el("a", { href: "#/new-template", class: "button changes" }, "New template"),
  );
  return { element: [card(head, list), details?.element], update };
}
