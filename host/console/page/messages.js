// Reads a message as {time, columns, rows, total, unit}. A row is {time, terms}, with terms as in SPARQL JSON.

export const MOST_ROWS = 200;
const XSD = "http://www.w3.org/2001/XMLSchema#";
const TIMES = ["generatedAtTime", "atTime"].map((name) => `<http://www.w3.org/ns/prov#${name}>`);
const TERM = /<[^>]*>|_:\S+|"[^"\\]*(?:\\.[^"\\]*)*"(?:\^\^<[^>]*>|@[\w-]+)?/gs;
const ESCAPES = { t: "\t", b: "\b", n: "\n", r: "\r", f: "\f" };

function unescaped(text) {
  return text.replace(/\\(u\w{4}|U\w{8}|.)/g, (_, code) =>
    code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
  );
}

function termOf(text) {
  if (text[0] === "<") return { type: "uri", value: unescaped(text.slice(1, -1)) };
  if (text[0] === "_") return { type: "bnode", value: text.slice(2) };
  const end = text.lastIndexOf('"');
  const term = { type: "literal", value: unescaped(text.slice(1, end)) };
  if (text[end + 1] === "@") term["xml:lang"] = text.slice(end + 2);
  if (text[end + 1] === "^") term.datatype = text.slice(end + 4, -1);
  return term;
}

function readQuads(data) {
  const statements = data.split("\n").map((line) => (line.startsWith("#") ? [] : (line.match(TERM) ?? [])));
  const isStamp = (terms) => terms.length === 3 && TIMES.includes(terms[1]);
  const times = new Map(statements.filter(isStamp).map((terms) => [terms[0], termOf(terms[2]).value]));
  const quads = statements.filter((terms) => terms.length >= 3 && !isStamp(terms));
  const time = [...times.values()].at(-1) ?? "";
  // Of several events the latest is shown first, each with its triples in their order.
  const events = new Map();
  for (const terms of quads.slice(-MOST_ROWS)) {
    const name = terms[3] ?? terms[0];
    if (!events.has(name)) events.set(name, []);
    events.get(name).push({ time: times.get(name) ?? time, terms: terms.slice(0, 3).map(termOf) });
  }
  const rows = [...events.values()].reverse().flat();
  return { time, columns: ["subject", "predicate", "object"], rows, total: quads.length, unit: "triple" };
}

function readSolutions(data) {
  const { time, head, results, boolean } = JSON.parse(data);
  if (boolean !== undefined) {
    const terms = [{ type: "literal", value: String(boolean), datatype: `${XSD}boolean` }];
    return { time, columns: ["answer"], rows: [{ time, terms }], total: 1, unit: "row" };
  }
  const columns = head?.vars ?? [];
  const bindings = results?.bindings ?? [];
  const termsOf = (row) => columns.map((name) => (Object.hasOwn(row, name) ? row[name] : undefined));
  const rows = bindings.slice(0, MOST_ROWS).map((row) => ({ time, terms: termsOf(row) }));
  return { time, columns, rows, total: bindings.length, unit: "row" };
}

export const readMessage = (data) => (data.startsWith("{") ? readSolutions(data) : readQuads(data));
