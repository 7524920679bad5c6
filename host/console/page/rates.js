// Rates, from the change in the server's counts.

const SPAN_MS = 5000;

export class Rates {
  #samples = [];

  /** Takes the counts of a moment, by key, and gives each one's change per second. A new count has none. */
  add(time, counts) {
    // Where a count has fallen, its owner was replaced, and earlier samples are of another thing.
    for (const [key, count] of counts) {
      if (this.#samples.at(-1)?.counts.get(key) > count) this.#samples.forEach((sample) => sample.counts.delete(key));
    }
    while (this.#samples.length > 1 && time - this.#samples[1].time >= SPAN_MS) this.#samples.shift();
    const rates = new Map();
    for (const [key, count] of counts) {
      const first = this.#samples.find((sample) => sample.counts.has(key));
      if (first && time - first.time >= SPAN_MS / 10) {
        rates.set(key, ((count - first.counts.get(key)) * 1000) / (time - first.time));
      }
    }
    this.#samples.push({ time, counts });
    return rates;
  }
}
