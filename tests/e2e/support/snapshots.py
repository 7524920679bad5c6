"""Reads a snapshot as docs/knowledge-base.md describes it, without the program."""

import io
import struct
import subprocess
import zlib
from dataclasses import dataclass

from support.program import ROOT, TIMEOUT

STORED = ROOT / "tests" / "snapshots" / "version-1"
HEADER = struct.Struct("<8sIIQQI")


class Fields(io.BytesIO):
    def numbers(self, form):
        return struct.unpack("<" + form, self.read(struct.calcsize("<" + form)))

    def count(self):
        return self.numbers("I")[0]

    def text(self):
        return self.read(self.count()).decode()

    def kind(self):
        return self.text(), self.text()

    def each(self, read):
        return [read() for _ in range(self.count())]


@dataclass
class Block:
    offset: int
    stored_bytes: int
    unpacked_bytes: int
    checksum: int

    def content(self, file):
        """Its terms, and each statement's subject, object and graph. The default graph is None."""
        stored = file[self.offset : self.offset + self.stored_bytes]
        assert zlib.crc32(stored) == self.checksum
        unpacked = subprocess.run(["zstd", "-dq"], input=stored, stdout=subprocess.PIPE, check=True, timeout=TIMEOUT)
        fields = Fields(unpacked.stdout)
        rows = fields.count()
        columns = [fields.numbers(f"{rows}H") for _ in range(3)]
        terms = fields.each(fields.text)
        assert fields.tell() == len(unpacked.stdout) == self.unpacked_bytes
        return terms, [tuple(terms[n - 1] if n else None for n in row) for row in zip(*columns, strict=True)]


@dataclass
class Source:
    name: str
    graphs: int
    held: list
    parts: list  # Each is a kind and its blocks.


def read_directory(file):
    signature, version, directory_checksum, offset, size, checksum = HEADER.unpack_from(file)
    assert (signature, version, size) == (b"\x89MKB\r\n\x1a\n", 1, len(file))
    assert (checksum, directory_checksum) == (zlib.crc32(file[:32]), zlib.crc32(file[offset:]))
    fields = Fields(file[offset:])

    def part():
        return fields.kind(), fields.each(lambda: Block(*fields.numbers("QIII")))

    def source():
        return Source(fields.text(), *fields.numbers("B"), fields.each(fields.kind), fields.each(part))

    sources = fields.each(source)
    assert not fields.read()

    end = HEADER.size
    blocks = [block for source in sources for _, blocks in source.parts for block in blocks]
    for block in sorted(blocks, key=lambda block: block.offset):
        assert block.offset == end, "some bytes are under no checksum"
        end += block.stored_bytes
    assert end == offset
    return sources


def flipped(file, at):
    return file[:at] + bytes([file[at] ^ (1 << at % 8)]) + file[at + 1 :]
