"""Plain ZeroMQ peers, on endpoints that belong to this test process."""

import itertools
import os
import socket
import subprocess
import time

import zmq

from support.program import TIMEOUT


class Network:
    def __init__(self, folder):
        self.folder = folder
        self.context = zmq.Context()
        self.context.rcvtimeo = self.context.sndtimeo = TIMEOUT * 1000
        self.sockets = []
        self.numbers = itertools.count()
        self.ports = set()

    def endpoint(self, transport="ipc"):
        if transport == "ipc":
            return f"ipc://{self.folder}/{next(self.numbers)}"
        # Each process has a loopback address of its own, so parallel tests cannot take each other's ports.
        pid = os.getpid()
        host = f"127.{64 + (pid >> 16)}.{(pid >> 8) & 255}.{pid & 255}"
        with socket.create_server((host, 0)) as probe:
            port = probe.getsockname()[1]
        if port in self.ports:
            return self.endpoint(transport)
        self.ports.add(port)
        return f"tcp://{host}:{port}"

    def link(self):
        return self.endpoint("tcp").replace("tcp", "link")

    def open(self, kind, **options):
        self.sockets.append(peer := self.context.socket(kind))
        for name, value in options.items():
            setattr(peer, name, value)
        return peer

    def producer(self, endpoint):
        """Its queue has no limit, so a test can send everything before it reads anything."""
        peer = self.open(zmq.PUSH, sndhwm=0)
        peer.connect(endpoint)
        return peer

    def subscriber(self, endpoint, **options):
        peer = self.open(zmq.SUB, **options)
        peer.subscribe(b"")
        peer.connect(endpoint)
        return peer

    def slow_subscriber(self, endpoint):
        return self.subscriber(endpoint, rcvhwm=1, rcvbuf=16384)

    def close(self):
        self.context.destroy(linger=0)


def has_connections(endpoint):
    """Whether the node at a tcp:// endpoint has a peer, or has yet to read all that one sent before it left."""
    states = ("state", "established", "state", "close-wait")
    return bool(subprocess.check_output(["ss", "-Htn", *states, "src", endpoint.removeprefix("tcp://")]))


def send(producer, *messages):
    for message in messages:
        producer.send(message.encode() if isinstance(message, str) else message)


def receive_all(peer, pause=0.0, leave=True):
    """The messages before #end, after which the peer usually disconnects."""
    messages = []
    while (frames := peer.recv_multipart()) != [b"#end"]:
        assert len(frames) == 1
        messages += frames
        time.sleep(pause)
    if leave:
        peer.close(linger=0)
    return messages


def document(messages):
    return b"".join(message.rstrip(b"\n") + b"\n" for message in messages)
