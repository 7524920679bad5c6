// RDF terms, as text and as numbers.
import { el } from "./dom.js";
import { clipped } from "./format.js";

const XSD = "http://www.w3.org/2001/XMLSchema#";
const NUMERIC =
  /^(decimal|double|float|(nonNegative|nonPositive|negative|positive)?integer|(unsigned)?(long|int|short|byte))$/i;
const USUAL = [
  ["rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"],
  ["rdfs", "http://www.w3.org/2000/01/rdf-schema#"],
  ["xsd", XSD],
];

/** The prefixes that these queries declare, with the longest namespace first. A name keeps its first meaning. */
export function prefixesOf(queries) {
  const declared = queries.flatMap(({ text }) => [...text.matchAll(/\bPREFIX\s+([^\s:]*):\s*<([^\s>]+)>/gi)]);
  const all = [...declared.map((match) => match.slice(1)), ...USUAL];
  return [...new Map(all.reverse())].sort((a, b) => b[1].length - a[1].length);
}

function shortIri(iri, prefixes) {
  const found = prefixes.find(([, start]) => iri.startsWith(start));
  return found ? `${found[0]}:${iri.slice(found[1].length)}` : `<${iri}>`;
}

const xsdType = (term) => (term?.datatype?.startsWith(XSD) ? term.datatype.slice(XSD.length) : "");

export const isNumber = (term) => NUMERIC.test(xsdType(term));

/** What a chart shows for a term, or NaN. */
export function valueOf(term) {
  if (xsdType(term) === "boolean") return Number(term.value === "true" || term.value === "1");
  return isNumber(term) && term.value.trim() ? Number(term.value) : NaN;
}

export function termText(term, prefixes) {
  if (!term) return "";
  if (term.type === "uri") return shortIri(term.value, prefixes);
  if (term.type === "bnode") return `_:${term.value}`;
  return isNumber(term) ? term.value.replace(/^(-?[1-9]\d*\.\d{3})\d{5,}(?=E|$)/, "$1…") : term.value;
}

export function termElement(term, prefixes) {
  if (!term) return null;
  const tag = term["xml:lang"]
    ? `@${term["xml:lang"]}`
    : term.datatype && !xsdType(term)
      ? `^^${shortIri(term.datatype, prefixes)}`
      : null;
  return [
    el(
      "span",
      { class: term.type === "literal" ? "value" : "resource", title: clipped(term.value, 2000) },
      clipped(termText(term, prefixes), 300),
    ),
    tag && el("span", { class: "tag" }, clipped(tag, 100)),
  ];
}
