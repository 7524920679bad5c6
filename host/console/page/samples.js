// Texts to start from, which fit one another: temperatures of rooms.

const PREFIX = "PREFIX : <http://example.org/>\n";
const ROOMS = { lab: 23, hall: 18, attic: 27 };

export const SAMPLE_STREAM = "readings";

/** It is evaluated at each event, so the first one gives a result. */
export const sampleQuery = (stream) => `${PREFIX}
SELECT ?room (AVG(?degrees) AS ?mean)
FROM NAMED WINDOW :recent
  ON <${stream}> [RANGE PT10S]
WHERE {
  WINDOW :recent { ?room :degrees ?degrees }
}
GROUP BY ?room`;

export const sampleTemplate = (stream) => `${PREFIX}PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
PARAM ?room IRI
PARAM ?limit xsd:integer DEFAULT 20

SELECT ?degrees
FROM NAMED WINDOW :last
  ON <${stream}> [ITEM 1]
WHERE {
  WINDOW :last { ?room :degrees ?degrees }
  FILTER (?degrees > ?limit)
}`;

function event(time) {
  const name = `:reading-${time}`;
  const readings = Object.entries(ROOMS).map(
    ([room, usual]) => `  :${room} :degrees ${(usual + Math.random() * 4 - 2).toFixed(1)} .\n`,
  );
  return `${name} prov:generatedAtTime\n  "${new Date(time).toISOString()}" .\n${name} {\n${readings.join("")}}`;
}

/** TriG, with an event at each of these milliseconds. */
export const sampleEvents = (times) =>
  `${PREFIX}PREFIX prov: <http://www.w3.org/ns/prov#>\n${times.map(event).join("\n")}`;

/** Now, but at most a second after the stream's latest event: a leap would make the rest of a replay late. */
export function nextTime({ latest }) {
  if (!latest) return Date.now();
  const last = Date.parse(latest);
  return Math.max(last + 1, Math.min(Date.now(), last + 1000));
}
