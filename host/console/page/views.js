// Chooses the view for a route. A view is {element, update(network), parts}, where each part has a close().
import { newQueryView } from "./new_query_view.js";
import { newStreamView } from "./new_stream_view.js";
import { overview } from "./overview.js";
import { queryView } from "./query_view.js";
import { rejectsView } from "./rejects_view.js";
import { streamView } from "./stream_view.js";
import { templatesView } from "./templates_view.js";
import { welcomeView } from "./welcome_view.js";
import { notice } from "./widgets.js";

export const isEmpty = ({ streams, queries }) => !streams.length && !queries.length;

/** Gives `make`, and as `basis` whatever calls for a new view when it changes. */
export function viewFor({ page, name }, network) {
  const { editable } = network.health;
  const missing = { basis: "missing", make: () => notice(`There is no ${page} ${name ?? ""}.`) };
  if (page === "query") {
    const query = network.queries.find((each) => each.name === name);
    return query ? { basis: [query.text, query.settings], make: () => queryView(query, network) } : missing;
  }
  if (page === "stream") {
    const stream = network.streams.find((each) => each.iri === name);
    return stream ? { basis: [stream.producer, stream.ended], make: () => streamView(stream, network) } : missing;
  }
  if (page === "templates") {
    const template = network.templates.find((each) => each.name === name) ?? network.templates[0];
    return { basis: [template?.name, template?.text], make: () => templatesView(template, network) };
  }
  if (page === "rejects") return { make: rejectsView };
  if (editable && page === "new-stream") return { make: () => newStreamView(network) };
  if (editable && page === "new-query") return { make: () => newQueryView(network, "query", name) };
  if (editable && page === "new-template") return { make: () => newQueryView(network, "template") };
  return editable && isEmpty(network) ? { basis: "empty", make: welcomeView } : { make: overview };
}
