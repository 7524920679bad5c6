// Numbers, times and names, for people.

const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (number) => whole.format(number);

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function rate(perSecond) {
  if (perSecond === undefined) return "–";
  return compact.format(perSecond < 10 ? Math.round(perSecond * 10) / 10 : Math.round(perSecond));
}

export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  return `${(size / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

export const seconds = (span) => (span < 1 ? `${Math.round(span * 1000)} ms` : `${span.toFixed(1)} s`);

/** The server's times are in UTC. */
export const instant = (time) => (time ? time.replace("T", " ").replace(/(\.\d+)?Z$/, "") : "–");

export const timeOfDay = (time) => /T(\d\d:\d\d:\d\d(\.\d{1,3})?)/.exec(time)?.[1] ?? time;

export const lastPart = (iri) => /[^/#:]+(?=[/#:]*$)/.exec(iri.slice(-200))?.[0] ?? iri;

export const clipped = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);
