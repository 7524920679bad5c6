// A live table and chart of a query's results, or of a stream's events.
import { drawChart } from "./chart.js";
import { el, fill, setText, whenChanged } from "./dom.js";
import { follow, LARGEST_MESSAGE } from "./follow.js";
import { bytes, counted, timeOfDay } from "./format.js";
import { MOST_ROWS } from "./messages.js";
import { server } from "./monitor.js";
import { MOST_MESSAGES, Recent } from "./recent.js";
import { measuresOf, seriesOf } from "./series.js";
import { isNumber, termElement } from "./terms.js";
import { bar, button, card, scroller, table } from "./widgets.js";

const DRAW_MS = 250;
const REMARKS = {
  gap: "Some messages were missed, since they came faster than this page read them.",
  large: `A message of more than ${bytes(LARGEST_MESSAGE)} is not shown.`,
  end: "The feed has ended.",
};

function latestTable(messages, columns, prefixes) {
  const rows = messages.flatMap((_, i) => messages.at(-1 - i).rows).slice(0, MOST_ROWS);
  const heads = columns.map((name, i) => {
    const numeric = rows.every(({ terms }) => !terms[i] || isNumber(terms[i]));
    return [name, numeric ? "number" : null];
  });
  const cells = rows.map(({ time, terms }, i) => [
    time !== rows[i - 1]?.time && el("time", { title: time }, timeOfDay(time)),
    ...terms.map((term) => termElement(term, prefixes)),
  ]);
  return table([["time (UTC)", "time"], ...heads], cells);
}

export function results({ title, target, prefixes, waiting, charted = true }) {
  const chart = el("div", { class: "chart", hidden: true });
  const choice = el("select", { "aria-label": "What the chart shows", hidden: true, onchange: draw });
  const hold = button("Hold", toggleHold);
  const rows = scroller(title, el("p", { class: "empty" }, waiting));
  const remark = el("p", { class: "remark", role: "status" });
  const size = el("p", { class: "remark" });
  const resizing = new ResizeObserver(drawSoon);
  let recent = new Recent();
  let held = false;
  let ended = false;
  let timer = null;
  let stop = () => {};

  const offer = whenChanged((measures) => {
    const chosen = choice.value;
    fill(
      choice,
      measures.map((name) => el("option", { selected: name === chosen }, name)),
    );
  });

  function draw() {
    const messages = recent.messages();
    const latest = messages.findLast((message) => message.rows.length);
    chart.hidden = choice.hidden = !latest || !charted;
    setText(
      size,
      latest?.total > MOST_ROWS
        ? `${MOST_ROWS} of the latest message's ${counted(latest.total, latest.unit)} are shown.`
        : "",
    );
    fill(rows, latest ? latestTable(messages, latest.columns, prefixes) : el("p", { class: "empty" }, waiting));
    if (chart.hidden) return;
    const measures = measuresOf(messages, latest.columns);
    offer(measures);
    drawChart(chart, seriesOf(messages, latest.columns, measures, choice.value, prefixes), choice.value);
  }

  function drawSoon() {
    timer ??= setTimeout(() => {
      timer = null;
      draw();
    }, DRAW_MS);
  }

  function take(type, data) {
    if (type === "open") recent = new Recent();
    if (type === "message" && data !== null) recent.add(data);
    else setText(remark, type === "refused" ? data : (REMARKS[type === "message" ? "large" : type] ?? ""));
    ended = type === "end";
    drawSoon();
  }

  // A browser opens few connections to a server, so a tab that is out of sight gives its own up.
  function connect() {
    stop();
    ended = false;
    if (!held && !document.hidden) stop = follow(target, MOST_MESSAGES, take);
  }

  function toggleHold() {
    held = !held;
    setText(hold, held ? "Follow" : "Hold");
    connect();
  }

  function close() {
    stop();
    clearTimeout(timer);
    document.removeEventListener("visibilitychange", connect);
    server.removeEventListener("back", connect);
    resizing.disconnect();
  }

  document.addEventListener("visibilitychange", connect);
  server.addEventListener("back", connect); // The old connection may have died without a word.
  resizing.observe(chart);
  connect();
  const element = card(bar(el("h3", {}, title), choice, hold), chart, rows, size, remark);
  element.classList.add("results");
  return { element, close, reopen: () => ended && connect() };
}
