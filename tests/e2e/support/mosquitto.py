"""A real Mosquitto on a loopback address of this process, with Paho as the other side."""

import getpass
import os
import queue
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

from paho.mqtt import client as paho

from support.program import TIMEOUT, wait_until


class Broker:
    def __init__(self, folder, endpoint, *settings):
        self.folder = folder
        self.host, port = endpoint.removeprefix("tcp://").split(":")
        self.port = int(port)
        self.process = None
        lines = [f"user {getpass.getuser()}", f"listener {port} {self.host}", f"persistence_location {folder}/"]
        (folder / "mosquitto.conf").write_text("\n".join([*lines, *settings, ""]))

    def address(self, topic, scheme="mqtt"):
        return f"{scheme}://{self.host}:{self.port}/{topic}"

    def listens(self):
        assert self.process.poll() is None, (self.folder / "mosquitto.log").read_text()
        with suppress(ConnectionRefusedError), socket.create_connection((self.host, self.port)):
            return True
        return False

    def start(self):
        program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        assert program, "install mosquitto"
        with (self.folder / "mosquitto.log").open("ab") as log:
            self.process = subprocess.Popen([program, "-c", "mosquitto.conf"], cwd=self.folder, stdout=log, stderr=log)
        wait_until(self.listens, "the broker")

    def stop(self):
        self.process.terminate()
        self.process.wait(TIMEOUT)

    @contextmanager
    def client(self, name=""):
        """With a name, the broker keeps its session."""
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, name, clean_session=not name)
        client.connect(self.host, self.port)
        client.loop_start()
        with ExitStack() as stack:
            stack.callback(client.loop_stop)
            stack.callback(client.disconnect)
            yield client

    def publish(self, topic, *messages, retain=False):
        with self.client() as client:
            for sent in [client.publish(topic, message, qos=1, retain=retain) for message in messages]:
                sent.wait_for_publish(TIMEOUT)

    def subscribe(self, name, topic):
        answers = queue.Queue()
        with self.client(name) as client:
            client.on_subscribe = lambda *answer: answers.put(answer)
            client.subscribe(topic, qos=1)
            answers.get(timeout=TIMEOUT)

    def collect(self, name):
        """What has been kept for that subscriber, until #end."""
        messages = queue.Queue()
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.on_message = lambda _client, _data, message: messages.put(message.payload)
        client.connect(self.host, self.port)
        client.loop_start()
        found = list(iter(lambda: messages.get(timeout=TIMEOUT), b"#end"))
        client.disconnect()
        client.loop_stop()
        return found
