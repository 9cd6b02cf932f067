"""Replies that no real HBase gives, from a stand-in, under caps on memory and CPU."""

import itertools
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress

import pytest
from hbasekit import ddl
from test_limits import MIB, capped

pytestmark = pytest.mark.unsanitized

GET_DATA, STAT_BYTES = 4, 68


def sized(data):
    return struct.pack(">i", len(data)) + data


def take_sized(stream):
    return stream.read(*struct.unpack(">i", stream.read(4)))


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def delimited(data):
    return varint(len(data)) + data


@contextmanager
def serving(talk):
    """Yields the port on which talk(reader, writer) has each connection, until that closes."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(struct.error, ConnectionError):
                talk(self.rfile, self.wfile)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def zookeeper(port):
    """Says that hbase:meta is on this port."""
    node = b"PBUF\x0a" + delimited(b"\x0a" + delimited(b"127.0.0.1") + b"\x10" + varint(port))

    def talk(reader, writer):
        take_sized(reader)
        writer.write(sized(struct.pack(">iiq", 0, 60_000, 1) + sized(bytes(16)) + b"\0"))
        while True:
            call, kind = struct.unpack_from(">ii", take_sized(reader))
            data = sized(node) + bytes(STAT_BYTES) if kind == GET_DATA else b""
            writer.write(sized(struct.pack(">iqi", call, 1, 0) + data))

    return talk


def refusal(hivefeed, reply, megabytes=256):
    """The error of a script whose first scan is answered with reply(0), reply(1) and so on."""

    def region_server(reader, writer):
        reader.read(len(b"HBas\0P"))
        take_sized(reader)
        for call in itertools.count():
            take_sized(reader)
            writer.write(reply(call))

    with serving(region_server) as port, serving(zookeeper(port)) as quorum:
        script = f"SET hbase.zookeeper.quorum=127.0.0.1:{quorum};" + ddl("any")
        return hivefeed.sql(script, status=1, **capped(megabytes)).err


def endless_scan(qualifier, value, *, rows, partial):
    """Each reply has this many results of one cell, and says that more will come."""
    key = struct.pack(">h", 3) + b"row\x04info" + qualifier + struct.pack(">qb", 1, 4)
    cells = sized(struct.pack(">ii", len(key), len(value)) + key + value) * rows
    message = (b"\x08\x01\x38" + bytes([partial])) * rows + b"\x10\x01\x18\x01\x40\x01"

    def reply(call):
        header = b"\x08" + varint(call) + b"\x1a" + delimited(b"\x08" + varint(len(cells)))
        return sized(delimited(header) + delimited(message) + cells)

    return reply


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"\x7f\xff\xff\xff", f"a reply of 2147483647 bytes, and the limit is {128 * MIB}"),
        (sized(b"\xff\xff\xff\x7f"), "malformed reply: it has no header"),
        (sized(b"\x06\x08\x00\x1a\x02\x08\x7f\x00"), "its cells are not of the stated size"),
        (sized(b"\x02\x08\x00\x08\x08\x7f\x10\x01\x38\x00\x40\x00"), "a cell is cut short"),
    ],
    ids=["reply", "header", "cells", "cell"],
)
def test_a_size_in_a_reply_is_not_trusted(hivefeed, reply, message):
    assert message in refusal(hivefeed, lambda _: reply)


def test_a_message_past_its_limit_is_refused_undecoded(hivefeed):
    reply = sized(delimited(b"\x08\x00") + delimited(b"\x08\x01" * 20 * MIB))
    assert f"the limit is {32 * MIB}" in refusal(hivefeed, lambda _: reply)


def test_an_endless_row_is_refused(hivefeed):
    scan = endless_scan(b"q", bytes(2 * MIB), rows=1, partial=True)
    assert 'row "row" is larger than 256 MiB' in refusal(hivefeed, scan, 700)


def test_an_endless_list_of_regions_is_refused(hivefeed):
    scan = endless_scan(b"regioninfo", b"PBUF", rows=20_000, partial=False)
    assert "more than 1000000 regions" in refusal(hivefeed, scan, 400)
