// Keeps the page in step with the server and the address.
import { token } from "./api.js";
import { diagram } from "./diagram.js";
import { askForToken } from "./dialogs.js";
import { fill, setText, whenChanged } from "./dom.js";
import { monitor, refresh } from "./monitor.js";
import { route } from "./routes.js";
import { isEmpty, viewFor } from "./views.js";

const byId = (id) => document.getElementById(id);
const SECTIONS = { templates: "templates", "new-template": "templates", rejects: "rejects" };
const showDiagram = diagram(byId("diagram"));
let network;
let view;

const showView = whenChanged(([place]) => {
  const host = byId("view");
  const hadFocus = host.contains(document.activeElement);
  view?.parts?.forEach((part) => part.close());
  view = viewFor(place, network).make();
  fill(host, view.element);
  if (hadFocus) host.focus({ preventScroll: true });
});

function render() {
  if (!network) return;
  const place = route();
  const section = Object.hasOwn(SECTIONS, place.page) ? SECTIONS[place.page] : "network";
  for (const link of document.querySelectorAll("nav a"))
    link.setAttribute("aria-current", link.id === `to-${section}` ? "page" : "false");
  byId("network").hidden = section !== "network" || isEmpty(network);
  showDiagram(network, place);
  showView([place, network.health.editable, viewFor(place, network).basis]);
  view.update?.(network);
}

function showConnection(state, label, trouble) {
  document.body.classList.toggle("stale", state !== "running");
  byId("server").className = `state ${state}`;
  setText(byId("server"), label);
  setText(byId("trouble"), trouble);
  byId("forget-token").hidden = !token.get();
}

function onNetwork(next) {
  network = next;
  const { version, editable } = network.health;
  document.body.classList.toggle("read-only", !editable);
  showConnection("running", `${editable ? "Connected" : "Read only"} · ${version}`, "");
  render();
}

async function onProblem(problem) {
  if (problem.status === 401) {
    showConnection("paused", "Locked", "");
    if (await askForToken()) refresh();
    return;
  }
  const cause = problem.status ? `The server refuses: ${problem.message}.` : "The server does not answer.";
  showConnection("failed", "Disconnected", `${cause} This page goes on trying, and shows what it last knew.`);
}

window.addEventListener("hashchange", () => {
  render();
  if (route().page.startsWith("new-")) byId("view").querySelector("input")?.select();
});
byId("forget-token").addEventListener("click", () => {
  token.forget();
  location.reload();
});
monitor(onNetwork, onProblem);
