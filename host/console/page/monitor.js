// Asks the server what it runs, once a second. The answer is a `network`: {health, streams, queries, templates},
// where streams and queries also have their `eventRate`, and queries their `resultRate`.
import { json } from "./api.js";
import { Rates } from "./rates.js";

const PERIOD_MS = 1000;
const PATIENCE_MS = 8000;

/** Has the event "back" when the server answers again. */
export const server = new EventTarget();

let rates = new Rates();
let lost = false;
let listener;
let timer;
let asked = 0;
let answered = 0;

const get = (target) => json("GET", target, { signal: AbortSignal.timeout(PATIENCE_MS) });

async function list(name) {
  try {
    return (await get(`/${name}`))[name];
  } catch (problem) {
    if (problem.status === 403) return []; // A limited token sees the rest.
    throw problem;
  }
}

function addRates({ streams, queries }) {
  const measures = [
    ...streams.map((stream) => [`stream ${stream.iri}`, stream.events, stream, "eventRate"]),
    ...queries.map((query) => [`in ${query.name}`, query.events, query, "eventRate"]),
    ...queries.map((query) => [`out ${query.name}`, query.results, query, "resultRate"]),
  ];
  const found = rates.add(performance.now(), new Map(measures));
  for (const [key, , owner, field] of measures) owner[field] = found.get(key);
}

async function read() {
  const health = await get("/health");
  const [streams, queries, templates] = await Promise.all(["streams", "queries", "templates"].map(list));
  return { health, streams, queries, templates };
}

/** Asks now, and resolves once the listener has been told. */
export async function refresh() {
  clearTimeout(timer);
  const turn = ++asked;
  const { network, problem } = await read().then(
    (found) => ({ network: found }),
    (error) => ({ problem: error }),
  );
  if (turn < answered) return;
  answered = turn;
  if (turn === asked && problem?.status !== 401) timer = setTimeout(refresh, PERIOD_MS);
  if (problem) {
    rates = new Rates();
    listener.onProblem(problem);
  } else {
    addRates(network);
    listener.onNetwork(network);
    if (lost) server.dispatchEvent(new Event("back"));
  }
  lost = Boolean(problem);
}

/** After a 401 it rests until `refresh` is called. */
export function monitor(onNetwork, onProblem) {
  listener = { onNetwork, onProblem };
  refresh();
}
