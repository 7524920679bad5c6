"""`millrace serve` over TLS. Every socket here is the test's own server's."""

import socket
import ssl
import subprocess
from contextlib import suppress

import pytest
from websockets.sync.client import connect

from support.program import TIMEOUT
from support.readings import EX, event, events, query
from support.server import serving, windows

S = EX + "s"
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"


def make_certificate(millrace, name):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    make += f" -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
    subprocess.run(make.split(), cwd=millrace.folder, check=True, capture_output=True)


@pytest.fixture
def server(millrace, request):
    make_certificate(millrace, "own")
    with serving(millrace, "--tls-cert", "own.pem", "--tls-key", "own.key", *getattr(request, "param", ())) as started:
        assert started.url.startswith("https://")
        started.tls = ssl.create_default_context(cafile=millrace.folder / "own.pem")
        yield started


def plain_socket(server):
    return socket.create_connection(("127.0.0.1", server.port), TIMEOUT)


@pytest.mark.parametrize(
    ("certificate", "key", "message"),
    [
        ("own.pem", "other.key", "other.key: error: this is not the certificate's key"),
        ("own.key", "own.key", "own.key: error: this is not a certificate"),
        ("own.pem", "gone.key", "cannot open gone.key"),
    ],
)
def test_files_that_do_not_fit_are_named(millrace, certificate, key, message):
    make_certificate(millrace, "own")
    make_certificate(millrace, "other")
    assert message in millrace.call("serve", "--http", "0", "--tls-cert", certificate, "--tls-key", key, status=1).err


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])
def test_more_than_a_socket_holds_goes_both_ways(server, version):
    server.tls.maximum_version = version
    values = {second: f"{second:03}" + "x" * 100_000 for second in range(1, 121)}
    server.put_stream(S)
    server.put_query("q", query(window="RANGE 200s STEP 200s"))
    with server.follow("/queries/q/results") as followed:
        server.post(S, "".join(event(second, f'"{value}"') for second, value in values.items()) + event(201))
        with connect(
            f"wss://127.0.0.1:{server.port}/queries/q/results", ssl=server.tls, proxy=None, max_size=None
        ) as client:
            assert windows([client.recv(TIMEOUT)]) == {200: list(values.values())}
            assert client.ping().wait(TIMEOUT)
        assert windows([next(followed)[2]]) == {200: list(values.values())}


@pytest.mark.parametrize("path", [b"/health", b"/queries/q/results"])
def test_a_reply_ends_with_the_closing_alert(server, path):
    server.put_stream(S)
    server.put_query("q", query())
    server.post(S, "#end")
    with server.tls.wrap_socket(
        plain_socket(server), server_hostname="127.0.0.1", suppress_ragged_eofs=False
    ) as client:
        client.sendall(HEALTH.replace(b"/health", path))
        assert client.makefile("rb").read().startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("server", [("--http-timeout", "1s")], indirect=True)
@pytest.mark.parametrize("sent", [HEALTH, b"", b"\x16\x03\x01\x02\x00"], ids=["plain", "silent", "stalled"])
def test_a_client_with_no_handshake_is_dropped_and_harms_no_other(server, sent):
    with plain_socket(server) as client:
        client.sendall(sent)
        assert server.get("/health")["status"] == "ok"
        with suppress(ConnectionResetError):
            assert b"HTTP" not in client.makefile("rb").read()


def test_subscribers_that_leave_are_forgotten_and_a_stop_serves_the_others(server):
    server.put_stream(S)
    server.put_query("q", query())
    with server.follow("/queries/q/results") as staying:
        with server.follow("/queries/q/results"):
            server.wait_for("q", subscribers=2)
        server.wait_for("q", subscribers=1)
        server.post(S, events(1, 11))
        server.stop()
        assert windows(data for kind, _, data in staying if kind == "message") == {10: [1]}
