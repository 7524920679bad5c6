// The network as a diagram. Its nodes are buttons, which stay in place while their figures change.
import { el, fill, setText, svg, whenChanged } from "./dom.js";
import { count, lastPart, rate } from "./format.js";
import { layOut, NODE } from "./layout.js";
import { go } from "./routes.js";

function streamNode(stream, streams) {
  const label = lastPart(stream.iri);
  const shared = streams.some((other) => other !== stream && lastPart(other.iri) === label);
  return {
    page: "stream",
    name: stream.iri,
    label: shared ? stream.iri.replace(/^https?:\/\//, "") : label,
    figures: `${rate(stream.eventRate)} events/s`,
    flag: stream.ended ? "ended" : stream.rejected ? `${count(stream.rejected)} rejected` : "",
    state: stream.ended ? "finished" : "",
    flows: stream.eventRate > 0,
  };
}

function queryNode(query) {
  return {
    page: "query",
    name: query.name,
    label: query.name,
    figures: `${rate(query.eventRate)} in · ${rate(query.resultRate)} out/s`,
    flag: query.state !== "running" ? query.state : query.late ? `${count(query.late)} late` : "",
    state: query.state,
    flows: query.eventRate > 0,
  };
}

function graphOf({ streams, queries }) {
  const all = [...streams.map((stream) => streamNode(stream, streams)), ...queries.map(queryNode)];
  const nodes = new Map(all.map((node) => [`${node.page} ${node.name}`, node]));
  const edges = [
    ...queries.flatMap(({ name, reads }) => reads.map((iri) => ({ from: `stream ${iri}`, to: `query ${name}` }))),
    ...streams
      .filter((each) => each.producer)
      .map((each) => ({ from: `query ${each.producer}`, to: `stream ${each.iri}` })),
  ];
  return { nodes, edges: edges.filter(({ from, to }) => nodes.has(from) && nodes.has(to)) };
}

function nodeButton({ page, name }) {
  const [label, flag, figures] = ["label", "flag", "rates"].map((style) => el("span", { class: style }));
  const element = el(
    "button",
    { type: "button", class: `node ${page}`, title: name, onclick: () => go(page, name) },
    el("span", { class: "unseen" }, page),
    label,
    flag,
    figures,
  );
  Object.assign(element.style, { width: `${NODE.width}px`, height: `${NODE.height}px` });
  function show(node, chosen) {
    setText(label, node.label);
    setText(flag, node.flag);
    setText(figures, node.figures);
    element.dataset.state = node.state;
    element.setAttribute("aria-current", String(chosen));
  }
  return { element, show };
}

/** Draws into `host`, and gives the function that brings it up to date. */
export function diagram(host) {
  const canvas = el("div", { class: "canvas" });
  let graph;
  let buttons = new Map();
  let paths = [];
  fill(host, canvas);

  const arrange = whenChanged(([ids, edges]) => {
    const { width, height, corners, curves } = layOut(ids, edges);
    const focused = document.activeElement;
    buttons = new Map(corners.map(({ id }) => [id, buttons.get(id) ?? nodeButton(graph.nodes.get(id))]));
    for (const { id, x, y } of corners) Object.assign(buttons.get(id).element.style, { left: `${x}px`, top: `${y}px` });
    paths = curves.map((d) => svg("path", { d }));
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    fill(
      canvas,
      svg("svg", { width, height, "aria-hidden": "true" }, paths),
      [...buttons.values()].map((each) => each.element),
    );
    if (canvas.contains(focused)) focused.focus({ preventScroll: true });
  });

  return (network, chosen) => {
    graph = graphOf(network);
    arrange([[...graph.nodes.keys()], graph.edges]);
    for (const [id, node] of graph.nodes) buttons.get(id).show(node, id === `${chosen.page} ${chosen.name}`);
    graph.edges.forEach((edge, i) => paths[i].classList.toggle("flows", graph.nodes.get(edge.to).flows));
  };
}
