// Parts that several views have.
import { request } from "./api.js";
import { confirmRemoval } from "./dialogs.js";
import { el, fill, setText } from "./dom.js";
import { refresh } from "./monitor.js";
import { go } from "./routes.js";

export const card = (...children) => el("section", { class: "card" }, children);

export const bar = (...children) => el("div", { class: "bar" }, children);

export const field = (label, control) => el("label", { class: "field" }, label, control);

export const checkbox = (label, name) =>
  el("label", { class: "check" }, el("input", { type: "checkbox", name, value: "true" }), label);

export const button = (label, onclick, style) => el("button", { type: "button", class: style, onclick }, label);

export const folded = (title, ...children) =>
  el("details", {}, el("summary", {}, title), el("div", { class: "stack" }, children));

/** A box that scrolls, by keyboard too. */
export const scroller = (label, ...children) =>
  el("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label }, children);

export const notice = (text) => ({ element: card(el("p", { class: "empty" }, text)) });

/** `columns` holds each one's title, or its title and class. A cell is anything that `el` takes as a child. */
export function table(columns, rows) {
  const heads = columns.map((column) => [column].flat());
  return el(
    "table",
    {},
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        heads.map(([title, style]) => el("th", { scope: "col", class: style }, title)),
      ),
    ),
    el(
      "tbody",
      {},
      rows.map((row) =>
        el(
          "tr",
          {},
          row.map((cell, i) => el("td", { class: heads[i][1] }, cell)),
        ),
      ),
    ),
  );
}

export const stateLabel = (state) => el("span", { class: `state ${state}` }, state);

/** The name of a new query or template. One that is taken is refused, since the server would replace its owner. */
export function nameInput(stem, taken) {
  let number = 1;
  while (taken().includes(`${stem}-${number}`)) number++;
  const input = el("input", {
    name: "name",
    value: `${stem}-${number}`,
    required: true,
    pattern: String.raw`[A-Za-z0-9][A-Za-z0-9._\-]{0,127}`,
    title: "Letters and digits, and after the first also . _ -",
    autocomplete: "off",
    spellcheck: "false",
  });
  const name = () => {
    if (taken().includes(input.value)) throw new Error(`the name ${input.value} is taken`);
    return input.value;
  };
  return { element: field("Name", input), name };
}

/** A row of labelled figures. `show` takes them by label. */
export function figures() {
  const element = el("dl", { class: "figures" });
  const values = new Map();
  function show(byLabel) {
    for (const [label, value] of Object.entries(byLabel)) {
      if (!values.has(label)) {
        values.set(label, el("dd"));
        element.append(el("div", {}, el("dt", {}, label), values.get(label)));
      }
      setText(values.get(label), value);
    }
  }
  return { element, show };
}

export function describe(problem) {
  const place = problem.line ? `Line ${problem.line}, column ${problem.column}: ` : "";
  return [place + problem.message, problem.help && el("span", { class: "help" }, problem.help)];
}

/** A line that tells how an action went. `run(action)` gives a listener, which runs one action at a time. */
export function outcome() {
  const element = el("p", { class: "outcome", role: "status" });
  let busy = false;
  const run = (action) => async (event) => {
    event.preventDefault();
    if (busy) return;
    const source = event.submitter ?? event.currentTarget;
    busy = true;
    source.setAttribute("aria-busy", "true");
    fill(element);
    try {
      fill(element, await action(event));
      element.classList.remove("problem");
    } catch (problem) {
      fill(element, describe(problem));
      element.classList.add("problem");
    }
    busy = false;
    source.removeAttribute("aria-busy");
  };
  return { element, run };
}

export function removeButton(what, target, told, nextPage) {
  const remove = async () => {
    if (!(await confirmRemoval(what))) return;
    await request("DELETE", target);
    await refresh();
    go(nextPage);
  };
  return button("Remove", told.run(remove), "changes");
}

/** A form that Ctrl+Enter also submits. */
export function form(onsubmit, ...children) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  };
  return el("form", { class: "stack", onsubmit, onkeydown }, children);
}

export const submitRow = (label, told) =>
  el("div", { class: "row changes" }, el("button", { class: "primary" }, label), told.element);

/** The named controls within `element` that are filled in. */
export function filledIn(element) {
  const controls = [...element.querySelectorAll("[name]")];
  const filled = controls.filter((control) => (control.type === "checkbox" ? control.checked : control.value !== ""));
  return Object.fromEntries(filled.map((control) => [control.name, control.value]));
}
