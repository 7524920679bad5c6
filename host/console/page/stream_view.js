// A stream: its counts and latest events, and a form to feed it.
import { path } from "./api.js";
import { el } from "./dom.js";
import { bytes, count, instant } from "./format.js";
import { postForm, takesPosts } from "./post_form.js";
import { results } from "./results.js";
import { go } from "./routes.js";
import { prefixesOf } from "./terms.js";
import { bar, button, card, figures, outcome, removeButton } from "./widgets.js";

export function streamView(stream, network) {
  const target = path`/streams/${stream.iri}`;
  const told = outcome();
  const counts = figures();
  const poster = network.health.editable && takesPosts(stream) ? postForm([stream]) : null;
  const neighbours = network.queries.filter(({ name }) => name === stream.producer || stream.readers.includes(name));
  const live = results({
    title: "Latest events",
    target: `${target}/events`,
    prefixes: prefixesOf(neighbours),
    waiting: "No events yet.",
    charted: false,
  });

  function update(next) {
    stream = next.streams.find(({ iri }) => iri === stream.iri);
    counts.show({
      Events: count(stream.events),
      Rejected: count(stream.rejected),
      Kept: bytes(stream.kept_bytes),
      "Latest (UTC)": instant(stream.latest),
      "Written by": stream.producer ?? "–",
      "Read by": stream.readers.join(", ") || "–",
      Settings:
        Object.entries(stream.settings)
          .map((pair) => pair.join(" "))
          .join(" · ") || "–",
    });
    poster?.update(next);
    if (!stream.ended) live.reopen();
  }

  const head = bar(
    el("h2", {}, stream.iri),
    button("Query it", () => go("new-query", stream.iri), "primary changes"),
    !stream.producer && removeButton(`the stream ${stream.iri}`, target, told),
  );
  const element = [
    card(head, told.element, counts.element),
    poster
      ? el("div", { class: "columns" }, card(bar(el("h3", {}, "Post an event")), poster.element), live.element)
      : live.element,
  ];
  return { element, update, parts: [live] };
}
