"""The console, in a real browser and against a real server.

Every test also checks that the page asks no other host and logs no error.
"""

import json
from contextlib import contextmanager

import pytest
from selenium.webdriver import Keys

import browser
from support import readings
from support.console import Console
from support.program import unavailable
from support.readings import EX, XSD
from support.server import serving

STREAM = f"{EX}s"
VALUES = readings.query(window="ITEM 1")
EDITOR = ".editor textarea"


@pytest.fixture(scope="module")
def driver():
    if reason := browser.why_not():
        unavailable(reason, "MILLRACE_REQUIRE_BROWSER")
    with browser.chromium() as started:
        yield started


@pytest.fixture
def console(driver):
    """Opens the console for the length of a block."""

    @contextmanager
    def opened(server, route="", refusals=()):
        browser.set_screen(driver, 1200, 1000)
        page = Console(driver, refusals)
        page.open(server, route)
        try:
            yield page
        finally:
            driver.get("about:blank")
            asked, errors = page.take_logs()
        assert asked == {page.origin}
        assert errors == []

    return opened


@pytest.fixture
def server(millrace):
    with serving(millrace) as started:
        yield started


@pytest.fixture
def values(server):
    """A server whose query `values` gives each reading's value."""
    server.put_stream(STREAM)
    server.put_query("values", VALUES)
    return server


def test_a_newcomer_gets_results_from_one_button(console, server):
    with console(server) as page:
        page.tab_to("Run an example")
        page.keys(Keys.ENTER)
        page.shows(".legend li", [":attic", ":hall", ":lab"])
        page.until(lambda: [len(line) for line in page.chart()], [30, 30, 30])
        page.shows(".node .label", ["readings", "warmth"])
        page.press("Plan")
        page.shows(".plan", "AVG(?degrees)")


def test_a_newcomer_takes_the_steps_by_keyboard(console, server):
    with console(server) as page:
        for label in ["New stream", "Register stream", "Query it", "Register query"]:
            page.tab_to(label)
            page.keys(Keys.ENTER)
        page.shows(".results", "No results yet")
        page.tab_to("Post")
        for events in (1, 2):
            page.keys(Keys.ENTER)
            page.until(lambda: [row[1] for row in page.rows()], [":attic", ":hall", ":lab"] * events)
            page.shows(".outcome", "Posted 1 event with 3 triples.")


def test_a_stream_with_a_mapping_takes_csv(console, server):
    with console(server, "new-stream") as page:
        page.write("[name=iri]", f"<{STREAM}#é>")
        page.press("Settings")
        page.write("textarea", "CONSTRUCT { <urn:a> <urn:p> ?room } {}")
        page.write("[name=time-field]", "at")
        page.press("Register stream")
        page.shows("#view h2", [f"{STREAM}#é"])
        page.choose("CSV")
        page.write("textarea", "at,room\n2024-01-01T00:00:03Z,lab\n")
        page.press("Post")
        page.until(page.rows, [["00:00:03", "<urn:a>", "<urn:p>", "lab"]])


def test_an_error_is_marked_where_it_is(console, values):
    # The clef is one code point, two units of a JavaScript string, and four bytes.
    text = VALUES.replace("?s :value ?v", 'FILTER("𝄞" != "é") ?s ex:value ?v')
    column = text.splitlines()[3].index("ex:") + 1
    with console(values, "new-query", refusals=["400"]) as page:
        page.write(EDITOR, text)
        page.shows(".verdict", f'Line 4, column {column}: prefix "ex:" is not declared')
        assert page.texts(".copy div:nth-child(4) mark") == ["ex:"]

        page.press("Line 4")
        page.keys(":")
        page.shows(".verdict", "No errors.")
        assert page.texts("mark") == []

        page.write(EDITOR, "SELECT * { ?s ?p")
        page.shows(".verdict", "Line 1, column 17: expected an object")
        assert page.texts("mark") == [""]


def test_results_come_live_to_the_table_and_the_chart(console, values):
    values.post(STREAM, readings.events(1, 2))
    with console(values, "query/values") as page:
        page.until(page.rows, [["00:00:02", "2"], ["00:00:01", "1"]])
        values.post(STREAM, readings.event(5, f'"-1"^^<{XSD}integer>'))
        page.until(page.rows, [["00:00:05", "-1"], ["00:00:02", "2"], ["00:00:01", "1"]])
        [[(x1, y1), (x2, y2), (x5, y5)]] = page.chart()
        assert (x5 - x1) / (x2 - x1) == pytest.approx(4, rel=0.01)
        assert (y5 - y1) / (y2 - y1) == pytest.approx(-2, rel=0.01)
        assert y2 > y1


def test_graphs_and_answers_are_shown_and_the_diagram_follows_the_chain(console, server):
    server.put_stream(STREAM)
    server.put_query("double", readings.query("REGISTER STREAM :twice AS CONSTRUCT { ?s :value ?v }", window="ITEM 1"))
    server.put_query("any", readings.query("ASK", window="ITEM 1").replace("ON :s", "ON :twice"))
    server.post(STREAM, readings.event(1, r'"a \"b\" <c> .\\n"@en'))
    with console(server, "query/double") as page:
        page.until(page.rows, [["00:00:01", ":reading/1", ":value", r'a "b" <c> .\n@en']])
        page.shows(".node .label", ["s", "double", "twice", "any"])
        lefts = [page.find(".node", name).rect["x"] for name in ("double", "twice", "any")]
        assert lefts[0] < lefts[1] < lefts[2]
        assert len(page.texts(".canvas path")) == 3
        page.press("any", ".node")
        page.until(page.rows, [["00:00:01", "true"]])


def test_rates_are_the_change_in_a_count(console, server):
    counts = [[0, 100], [1000, 150], [2000, 300], [6000, 650], [7000, 10], [8000, 30]]
    script = """return import("/console/rates.js").then(({ Rates }) => {
        const rates = new Rates();
        return arguments[0].map(([time, count]) => rates.add(time, new Map([["a", count]])).get("a") ?? null);
    })"""
    with console(server) as page:
        # They look back five seconds, but not past a count that fell.
        assert page.script(script, counts) == [None, 50, 100, 100, None, 20]


def test_a_query_is_paused_resumed_replaced_and_removed(console, server):
    declared = f"PARAM ?x <{XSD}integer>"
    server.put_stream(STREAM)
    server.put_query("values", readings.query(f"{declared} SELECT ?v ?x", window="ITEM 1"), "lateness=0s&param=x%3D1")
    with console(server, "query/values") as page:
        page.press("Pause")
        page.shows(".node.query", "paused")
        server.post(STREAM, readings.events(1))
        assert server.get("/queries/values")["state"] == "paused"
        page.press("Resume")
        page.until(page.rows, [["00:00:01", "1", "1"]])

        page.write(EDITOR, readings.query(f"{declared} SELECT ?s ?x", window="ITEM 1"))
        page.press("Replace")
        page.shows(".results", "No results yet")
        server.post(STREAM, readings.events(2))
        page.until(page.rows, [["00:00:02", ":reading/2", "1"]])

        page.press("Remove")
        page.press("Cancel")
        assert len(server.get("/queries")["queries"]) == 1
        page.press("Remove")
        page.press("Remove", "dialog button")
        page.shows(".node .label", ["s"])
        assert server.get("/queries")["queries"] == []


def test_a_new_query_does_not_replace_one_of_its_name(console, values):
    with console(values, "new-query") as page:
        page.write("[name=name]", "values")
        page.press("Register query")
        page.shows(".outcome", "the name values is taken")
    assert values.get("/queries/values")["text"] == VALUES


def test_a_template_gets_an_instance(console, server):
    server.put_stream(STREAM)
    text = readings.query(f"PARAM ?least <{XSD}integer> SELECT ?v", "?s :value ?v FILTER(?v >= ?least)", "ITEM 1")
    with console(server, "templates", refusals=["400"]) as page:
        page.press("New template")
        page.write(EDITOR, text)
        page.shows(".verdict", "No errors")
        page.press("Register template")
        page.write("[name=least]", "two")
        page.press("Start instance")
        page.shows(".outcome", 'not "two"')
        page.write("[name=least]", "2")
        page.press("Start instance")
        page.shows(".results", "No results yet")
        server.post(STREAM, readings.events(1, 2))
        page.until(page.rows, [["00:00:02", "2"]])
        page.press("Templates")
        page.press("running", ".choices button")
        page.find(".results")
        page.press("Remove")
        page.press("Remove", "dialog button")
        page.shows(".node .label", ["s"])


def test_markup_in_data_stays_text(console, server):
    markup = "<b id=made>bold</b><img src=/none>&amp;"
    made = "#made, main img, main a:not(.button)"
    server.put_stream(STREAM)
    server.put_query("values", f"# {markup}\n" + readings.query("SELECT ?s ?v (1 AS ?n)", window="ITEM 1"))
    server.post(STREAM, readings.event(1, json.dumps(markup)))
    server.post(STREAM, markup, status=400)
    with console(server, "query/values") as page:
        page.until(page.rows, [["00:00:01", ":reading/1", markup, "1"]])
        page.shows(".legend", "<b id=made>")
        page.shows(".copy", markup)
        assert page.texts(made) == []
        page.press("s", ".node.stream")
        page.until(page.rows, [["00:00:01", ":reading/1", ":value", markup]])
        assert page.texts(made) == []
        page.press("Rejected events")
        page.shows(".rejects pre", [markup])
        assert page.texts(made) == []


def test_rejected_events_are_listed_with_their_reasons(console, values):
    with console(values, "rejects") as page:
        page.shows("main", "No event has been rejected.")
        values.post(STREAM, readings.quad("timeless", '"1"'), status=400)
        values.post(STREAM, readings.events(9))
        values.post(STREAM, readings.events(3))
        page.shows(".rejects .state", ["late", "bad"])
        late, bad = page.texts(".rejects li")
        assert "query values" in late
        assert f"{EX}event/3" in late
        assert "timestamp" in bad
        page.press("Network")
        page.shows(".node .flag", ["1 rejected", "1 late"])


def test_a_fast_feed_leaves_the_page_small(console, values):
    def heap():
        page.driver.execute_cdp_cmd("HeapProfiler.collectGarbage", {})
        usage = page.driver.execute_cdp_cmd("Runtime.getHeapUsage", {})
        return usage["usedSize"]

    padding = "x" * 4000
    with console(values, "query/values") as page:
        page.shows(".results", "No results yet")
        before = heap()
        for start in range(0, 4000, 500):  # 16 MB
            values.post(STREAM, "".join(readings.event(i, f'"{i} {padding}"') for i in range(start, start + 500)))
        page.until(page.rows, lambda rows: rows and rows[0][1].startswith("3999 "))
        assert len(page.rows()) == 120
        assert heap() - before < 4_000_000
        page.shows(".node.stream .rates", lambda texts: texts[0][0] in "123456789")

        values.post(STREAM, readings.event(4000, f'"{padding * 1100}"') + readings.event(4001))
        page.until(lambda: [row[1][:5] for row in page.rows()[:2]], ["4001", "3999 "])
        page.shows(".results", "A message of more than 4.0 MiB is not shown.")


def test_a_token_is_asked_for_and_kept(console, millrace, write):
    token = "a-token-for-this-test"
    with serving(millrace, "--tokens", write("tokens", token)) as server:
        server.token = token
        server.put_stream(STREAM)
        server.put_query("values", VALUES)
        server.post(STREAM, readings.events(1))
        with console(server, "query/values", refusals=["401"]) as page:
            page.find("[name=token]").send_keys("another", Keys.ENTER)
            page.shows("dialog", "did not accept")
            page.find("[name=token]").send_keys(token, Keys.ENTER)
            page.until(page.rows, [["00:00:01", "1"]])
            page.driver.refresh()
            page.until(page.rows, [["00:00:01", "1"]])
            assert page.script("return [Object.values(sessionStorage), localStorage.length]") == [[token], 0]
            page.press("Forget token")
            page.shows("dialog", "needs a token")


def test_it_says_that_the_server_is_gone_and_recovers(console, millrace, values):
    values.post(STREAM, readings.events(1, 2, 3))
    with console(values, "query/values", refusals=["net::ERR_", "404"]) as page:
        page.until(lambda: len(page.rows()), 3)
        values.kill()
        page.shows("#trouble", "The server does not answer.")
        assert len(page.rows()) == 3
        with serving(millrace, http=f"127.0.0.1:{values.port}", name="again") as again:
            again.put_stream(STREAM)
            again.put_query("values", VALUES)
            again.post(STREAM, readings.events(7))
            page.until(page.rows, [["00:00:07", "7"]])
            page.shows("#trouble", [""])
            again.kill()


def test_a_node_offers_no_changes(console, millrace, write):
    write("values.rq", VALUES)
    stream = '[[stream]]\nname = ":s"\nfrom = "ipc://in"'
    network = write("network.toml", f'[[operator]]\nname = "values"\nquery = "values.rq"\n{stream}')
    with serving(millrace, network, command="node") as node, console(node, "query/values") as page:
        page.shows("#server", "Read only")
        page.shows(".copy", "SELECT ?v")
        assert page.texts("main :is(.button, button:not(.node))") == ["Hold"]
        assert page.find(EDITOR).get_property("readOnly")


def test_it_fits_a_narrow_window_in_the_dark(console, values):
    values.post(STREAM, readings.event(1, f'"{"long" * 70}"'))
    with console(values, "query/values") as page:
        background = "return getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
        assert min(page.script(background)) > 200
        browser.set_screen(page.driver, 360, 800, "dark")
        assert max(page.script(background)) < 50
        page.until(page.rows)
        for label, then in [("values", "Results"), ("New query", "No errors."), ("Templates", "No templates")]:
            page.press(label)
            page.shows("main", then)
            assert page.script("return document.body.scrollWidth - document.body.clientWidth") == 0
