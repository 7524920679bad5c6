"""Times a job through `millrace serve`: from its start until a subscriber has the last result."""

import http.client
import re
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from jobs import Bench, Job, Workload
from timing import Sample

POST_BYTES = 256 << 10


def posts_of(stream: Path) -> Iterator[bytes]:
    """Each event of a generated stream starts with the line of its timestamp."""
    text = stream.read_bytes()
    begin = 0
    while (stamp := text.find(b"#generatedAtTime>", begin + POST_BYTES)) >= 0:
        end = text.rfind(b"\n", 0, stamp) + 1
        yield text[begin:end]
        begin = end
    yield text[begin:]


def keep_results(events: Path, output: Path) -> None:
    """From Server-Sent Events to what `millrace run` writes."""
    with events.open("rb") as lines, output.open("wb") as out:
        data = (line[6:] for line in lines if line.startswith(b"data: "))
        out.writelines(line for line in data if not line.startswith((b"#scope ", b"end\n")))
    events.unlink()


def through_server(
    bench: Bench, job: Job, workload: Workload, posts: list[bytes], output: Path, *options: str
) -> Sample:
    stream = "/streams/" + quote(f"http://example.org/{job.workload}", safe="")
    events = output.with_suffix(".events")
    shutil.rmtree(bench.work / "state", ignore_errors=True)
    command: list[str | Path] = [bench.millrace, "serve", "--http=0", "--kb", workload.kb, *job.options, *options]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=bench.work, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = server.stderr.readline() if server.stderr else ""
            if not (address := re.search(r"listening at \S+:(\d+)", said)):
                raise RuntimeError(f"the server said: {said}")
            port = int(address[1])
            with (
                closing(http.client.HTTPConnection("127.0.0.1", port)) as client,
                socket.create_connection(("127.0.0.1", port)) as subscriber,
                events.open("wb") as received,
            ):

                def ask(method: str, path: str, body: bytes = b"") -> None:
                    client.request(method, path, body)
                    reply = client.getresponse()
                    if (text := reply.read()) and reply.status >= 300:
                        raise RuntimeError(f"{method} {path}: {text.decode()}")

                ask("PUT", stream)
                ask("PUT", "/queries/job", job.query.read_bytes())
                subscriber.sendall(b"GET /queries/job/results HTTP/1.0\r\nHost: localhost\r\n\r\n")
                reader = threading.Thread(target=shutil.copyfileobj, args=(subscriber.makefile("rb"), received))
                reader.start()
                for body in [*posts, b"#end"]:
                    ask("POST", stream, body)
                reader.join()
            seconds = time.perf_counter() - start
        finally:
            server.terminate()
    keep_results(events, output)
    return Sample(seconds, 0, 0)
