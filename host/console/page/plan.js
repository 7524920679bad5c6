// A plan, folded away until it is asked for.
import { el, setText } from "./dom.js";
import { folded, scroller } from "./widgets.js";

/** `load`, if given, fetches the plan each time that it is unfolded. */
export function plan(load) {
  const text = el("pre", { class: "plan" });
  const element = folded("Plan", scroller("Plan", text));
  const show = (value) => setText(text, value || "There is a plan once the query has no errors.");
  element.classList.add("card");
  element.addEventListener("toggle", () => element.open && load?.().then(show, (problem) => show(problem.message)));
  return { element, show };
}
