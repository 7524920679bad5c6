// An editor of queries, which has the server check the text as it is typed.
// It is a plain textarea with invisible text, over a coloured copy.
import { text as fetchText } from "./api.js";
import { el, fill } from "./dom.js";
import { highlight, placeOf } from "./highlight.js";
import { button, describe } from "./widgets.js";

const PAUSE_MS = 300;
const drafts = new Map(); // What was typed and not yet sent, so that a look at another page does not lose it.

/** `onPlan` gets the plan of each text that is checked, or "". */
export function editor({ key, text, label, readOnly = false, onPlan = () => {} }) {
  const copy = el("div", { class: "copy", "aria-hidden": "true" });
  const verdict = el("p", { id: "verdict", class: "verdict", role: "status" });
  const input = el("textarea", {
    "aria-label": label,
    "aria-describedby": "verdict",
    readonly: readOnly,
    required: true,
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    oninput: changed,
  });
  let timer;
  let checking;

  function select(problem) {
    const lines = input.value.split("\n");
    const { index, start, end } = placeOf(lines, problem);
    const before = lines.slice(0, index).reduce((sum, line) => sum + line.length + 1, 0);
    input.focus();
    input.setSelectionRange(before + start, before + end);
  }

  function show(problem, remark) {
    fill(copy, highlight(input.value, problem));
    input.setAttribute("aria-invalid", String(Boolean(problem)));
    verdict.classList.toggle("problem", Boolean(problem));
    if (problem?.line)
      fill(
        verdict,
        button(describe(problem), () => select(problem), "plain"),
      );
    else fill(verdict, problem ? describe(problem) : remark);
  }

  async function check() {
    const { signal } = (checking = new AbortController());
    const options = { parameters: { kb: false }, body: input.value, signal };
    const answer = await fetchText("POST", "/explain", options).catch((problem) => problem);
    if (signal.aborted) return;
    const planned = typeof answer === "string";
    if (planned) show(null, "No errors.");
    else if ([0, 401, 403, 503].includes(answer.status)) show(null, `Not checked: ${answer.message}`);
    else show(answer);
    onPlan(planned ? answer : "");
  }

  function close() {
    clearTimeout(timer);
    checking?.abort();
  }

  function changed() {
    close();
    if (input.value === text) drafts.delete(key);
    else drafts.set(key, input.value);
    show(null, "");
    if (input.value.trim()) timer = setTimeout(check, PAUSE_MS);
  }

  /** Calls `action` with the text, and marks the place of a refusal. */
  async function send(action) {
    const sent = input.value;
    try {
      await action(sent);
    } catch (problem) {
      if (!problem.line || input.value !== sent) throw problem;
      close();
      show(problem);
      select(problem);
      return false;
    }
    if (input.value === sent) drafts.delete(key);
    return true;
  }

  input.value = (!readOnly && drafts.get(key)) || text;
  if (drafts.has(key) && !readOnly) changed();
  else show(null, "");
  const frame = el("div", { class: "editor" }, el("div", { class: "sheet" }, copy, input));
  return { element: el("div", {}, frame, verdict), send, check: changed, close };
}
