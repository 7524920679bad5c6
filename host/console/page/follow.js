// Follows Server-Sent Events. EventSource cannot send a token, nor bound the size of a message.
import { request } from "./api.js";

const RETRY_MS = 1500;
export const LARGEST_MESSAGE = 4 * 1024 * 1024;

/** Gives a function that takes text, cut anywhere, and calls `emit(type, data)`. Too large a message has no data. */
export function eventParser(emit) {
  let partial = "";
  let type = "";
  let data = [];
  let size = 0;

  function takeLine(line) {
    if (line === "") {
      if (type || size) emit(type || "message", size > LARGEST_MESSAGE ? null : data.join("\n"));
      [type, data, size] = ["", [], 0];
    } else if (line.startsWith("data:")) {
      size += line.length;
      if (size <= LARGEST_MESSAGE) data.push(line.slice(line[5] === " " ? 6 : 5));
    } else if (line.startsWith("event:")) {
      type = line.slice(6).trim();
    }
  }

  return (text) => {
    const pieces = text.split("\n");
    pieces.forEach((piece, i) => {
      if (partial.length <= LARGEST_MESSAGE) partial += piece;
      if (i === pieces.length - 1) return;
      takeLine(partial.endsWith("\r") ? partial.slice(0, -1) : partial);
      partial = "";
    });
  };
}

/**
 * Calls `emit` with "open", and then with the server's "message", "gap" and "end", or with "refused" and the cause.
 * A lost connection is opened again, and starts afresh with the `last` messages, since a server that was restarted
 * may number them anew. Gives the function that stops it.
 */
export function follow(target, last, emit) {
  const stopper = new AbortController();
  const { signal } = stopper;

  async function read() {
    const response = await request("GET", target, { parameters: { last }, accept: "text/event-stream", signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const parse = eventParser((type, data) => {
      if (type === "end") stopper.abort();
      emit(type, data);
    });
    emit("open");
    for (let next = await reader.read(); !next.done && !signal.aborted; next = await reader.read()) parse(next.value);
  }

  (async () => {
    while (!signal.aborted) {
      await read().catch((problem) => problem.status && emit("refused", problem.message));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  })();
  return () => stopper.abort();
}
