// The latest messages of a feed, within a bound on their number and size.
// A message is parsed only once it is to be drawn, so one that a fast feed pushes out costs little.
import { readMessage } from "./messages.js";

export const MOST_MESSAGES = 120;
const MOST_CHARACTERS = 8 * 1024 * 1024;

export class Recent {
  #entries = [];
  #size = 0;

  add(data) {
    this.#entries.push({ data, size: data.length });
    this.#size += data.length;
    while (this.#entries.length > MOST_MESSAGES || this.#size > MOST_CHARACTERS)
      this.#size -= this.#entries.shift().size;
  }

  /** The oldest first. */
  messages() {
    for (const entry of this.#entries) {
      entry.message ??= readMessage(entry.data);
      entry.data = null;
    }
    return this.#entries.map((entry) => entry.message);
  }
}
