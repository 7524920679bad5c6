// A query's text as coloured lines, with a mark where its error is. Only the server parses; this is for the eye.
import { el } from "./dom.js";

const LONGEST_COLOURED = 50_000;
const TOKENS = new RegExp(
  [
    String.raw`(?<comment>#.*)`,
    String.raw`(?<iri><[^\s<>"{}]*>)`,
    String.raw`(?<literal>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d[\w.]*)`,
    String.raw`(?<variable>[?$][\p{L}\p{N}_]+)`,
    String.raw`(?<word>[\p{L}_:][\p{L}\p{N}_:\-]*)`,
  ].join("|"),
  "gu",
);

function kindOf(match) {
  const kind = Object.keys(match.groups).find((name) => match.groups[name]);
  if (kind !== "word") return kind;
  return match[0].includes(":") ? "iri" : /^-?P[\dT]/.test(match[0]) ? "literal" : "keyword";
}

function coloured(text) {
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(TOKENS)) {
    pieces.push(text.slice(done, match.index), el("span", { class: kindOf(match) }, match[0]));
    done = match.index + match[0].length;
  }
  return [...pieces, text.slice(done)];
}

/** A problem's place as its line's index and offsets in it. The server counts code points, and strings do not. */
export function placeOf(lines, { line, column, width }) {
  const index = Math.min(line, lines.length) - 1;
  const points = [...lines[index]];
  const offset = (many) => points.slice(0, Math.max(many, 0)).join("").length;
  return { index, start: offset(column - 1), end: offset(column - 1 + Math.max(width ?? 0, 1)) };
}

export function highlight(text, problem) {
  const lines = text.split("\n");
  const place = problem?.line ? placeOf(lines, problem) : null;
  const paint = text.length > LONGEST_COLOURED ? (piece) => piece : coloured;
  return lines.map((line, index) => {
    if (index !== place?.index) return el("div", {}, paint(line));
    const mark = el("mark", {}, line.slice(place.start, place.end));
    return el("div", { class: "faulty" }, paint(line.slice(0, place.start)), mark, paint(line.slice(place.end)));
  });
}
