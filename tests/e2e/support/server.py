"""Starts `millrace serve` on a free port of loopback, and talks to it."""

import http.client
import json
import re
import signal
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlsplit

from support import readings
from support.program import TIMEOUT, Background, wait_until

SPARQL = "application/sparql-query"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


def server_sent_events(response):
    """Yields (event, id, data) for each."""
    fields = {}
    for line in response:
        name, _, value = line.decode().removesuffix("\n").partition(": ")
        if name:
            fields.setdefault(name, []).append(value)
        elif "data" in fields:
            yield fields.get("event", ["message"])[0], int(fields.get("id", [0])[0]), "\n".join(fields["data"])
        if not name:
            fields = {}


def windows(texts):
    return readings.windows("\n".join(texts).encode())


def stream_path(iri):
    return "/streams/" + quote(iri, safe="")


@dataclass
class Server:
    url: str
    process: Background
    token: str | None = None
    tls: object = None  # An ssl.SSLContext.

    @property
    def port(self):
        return urlsplit(self.url).port

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=TIMEOUT, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)

    def headers(self, given):
        own = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return own | {name.replace("_", "-").title(): value for name, value in given.items()}

    def call(self, method, path, body=None, status=None, **headers):
        """Headers are keywords, such as content_type. Without `status`, the reply must be a success."""
        with closing(self.connect()) as connection:
            connection.request(method, path, body.encode() if isinstance(body, str) else body, self.headers(headers))
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        assert reply.status == status if status else reply.status < 300, f"{method} {path}: {reply}"
        return reply

    def get(self, path, **headers):
        return self.call("GET", path, **{"accept": "application/json", **headers}).json

    def put_stream(self, iri, settings="", mapping=None, **more):
        return self.call("PUT", f"{stream_path(iri)}?{settings}", mapping, content_type=SPARQL, **more)

    def post(self, iri, events, **more):
        return self.call("POST", stream_path(iri), events, **more)

    def put_query(self, name, text, settings="", **more):
        return self.call("PUT", f"/queries/{name}?{settings}", text, content_type=SPARQL, **more)

    def sparql(self, text, **more):
        return self.call("POST", "/sparql", text, content_type=SPARQL, **more)

    def update(self, text, **more):
        return self.call("POST", "/sparql", text, content_type="application/sparql-update", **more)

    @contextmanager
    def follow(self, path, **headers):
        """The Server-Sent Events of a path, which has been subscribed to once this is entered."""
        with closing(self.connect()) as connection:
            connection.request("GET", path, headers=self.headers(headers))
            with connection.getresponse() as response:
                assert response.status == 200, response.read()
                yield server_sent_events(response)

    def results(self, name, count=None):
        """The texts of a query's first results, or of all once it has ended."""
        texts = []
        with self.follow(f"/queries/{name}/results") as events:
            for event, _, data in events:
                assert event != "gap"
                texts += [data] if event == "message" else []
                if len(texts) == count:
                    break
        return texts

    def wait_for(self, name, **wanted):
        """Waits until a query's status has these values, and returns it."""
        wait_until(lambda: wanted.items() <= self.get(f"/queries/{name}").items(), f"{name} to have {wanted}")
        return self.get(f"/queries/{name}")

    def stop(self):
        self.process.process.send_signal(signal.SIGTERM)
        return self.process.finish()

    def kill(self):
        self.process.process.kill()
        self.process.finish(-signal.SIGKILL)


@contextmanager
def serving(program, *args, command="serve", http="127.0.0.1:0", name="server", **streams):
    """A server that has not been stopped by the end of the block is stopped then, and must exit cleanly."""
    with program.start(command, *args, "--http", http, "--backend", program.backend, name=name, **streams) as process:
        process.wait_until(lambda: re.search(r"listening at \S+\n", process.err), "the server to listen")
        server = Server(re.search(r"listening at (\S+)", process.err)[1], process)
        yield server
        if process.process.returncode is None:
            server.stop()


@contextmanager
def observer(failures=0):
    """Yields its URL, and the list of what it has taken."""
    taken = []
    refusals = iter(range(failures))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"])).decode()
            refuses = next(refusals, None) is not None
            taken.extend([] if refuses else [(self.path, self.headers["millrace-id"], body.strip())])
            self.send_response(503 if refuses else 204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}", taken
        listener.shutdown()
