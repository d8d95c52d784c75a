"""Just enough of each protocol for a client to make one request after another."""

import abc
import asyncio
import contextlib
import functools
import random
import re
import ssl
import struct

from .catalogue import HOST, SERVER_PORT, Protocol, Recording

POLL_PATH = b"/1000"  # An idle client asks for little, as one that polls for news does.
UPLOAD = b"x" * 2000
NAME_COUNT = 100_000


def popular_name(chance: random.Random) -> str:
    """The name of rank k comes up about as often as 1/k, which is Zipf's law."""
    return f"host{int(NAME_COUNT ** chance.random())}.example.com"


class Conversation(abc.ABC):
    """One connection to the server. Methods raise EOFError or OSError once it has closed."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer

    async def greet(self) -> None:
        """Does what must come before the first request, if anything must."""

    @abc.abstractmethod
    def request(self, chance: random.Random) -> bytes:
        """The bytes of the next request."""

    def long_request(self, chance: random.Random) -> bytes:
        """The next request of a slow client, which uploads something where the protocol lets it."""
        return self.request(chance)

    @abc.abstractmethod
    async def read_reply(self) -> bool:
        """Reads the whole reply, and returns whether it reports success."""

    async def send(self, data: bytes) -> None:
        self.writer.write(data)

    async def rest(self, seconds: float) -> None:
        """Passes the time between two requests."""
        await asyncio.sleep(seconds)

    def abort(self) -> None:
        self.writer.transport.abort()


class Http1(Conversation):
    def request(self, chance: random.Random) -> bytes:
        return b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n" % POLL_PATH

    def long_request(self, chance: random.Random) -> bytes:
        head = b"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
        return head % (POLL_PATH, len(UPLOAD)) + UPLOAD

    async def read_reply(self) -> bool:
        head = await self.reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"(?i)\ncontent-length: *(\d+)", head)
        await self.reader.readexactly(int(length[1]) if length else 0)
        return head.startswith(b"HTTP/1.1 200")


class Http2(Conversation):
    """RFC 9113, with one stream at a time."""

    DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 7, 8
    END_STREAM, ACK, END_HEADERS = 1, 1, 4
    # Indexes into the static table of RFC 7541, appendix A.
    AUTHORITY, METHOD_GET, METHOD_POST, PATH, SCHEME_HTTP, STATUS_200 = 1, 2, 3, 4, 6, 8
    CONTENT_LENGTH = 28
    WHOLE_FIELD = 0x80  # Marks an index that stands for a value as well as a name.

    async def greet(self) -> None:
        self._stream = -1
        self.writer.write(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + self._frame(self.SETTINGS, 0, 0, b"")
            + self._frame(self.WINDOW_UPDATE, 0, 0, struct.pack("!I", 1 << 30))
        )
        await self._read_frame()  # The server's settings.
        self.writer.write(self._frame(self.SETTINGS, self.ACK, 0, b""))

    def request(self, chance: random.Random) -> bytes:
        return self._open_stream(self.METHOD_GET, self.END_STREAM, b"")

    def long_request(self, chance: random.Random) -> bytes:
        length = self._field(self.CONTENT_LENGTH, b"%d" % len(UPLOAD))
        headers = self._open_stream(self.METHOD_POST, 0, length)
        return headers + self._frame(self.DATA, self.END_STREAM, self._stream, UPLOAD)

    async def read_reply(self) -> bool:
        succeeded = False
        while True:
            kind, flags, payload = await self._read_frame()
            if kind in (self.RST_STREAM, self.GOAWAY):
                raise EOFError
            if kind == self.HEADERS:
                succeeded = payload[0] == self.WHOLE_FIELD | self.STATUS_200
            if kind in (self.DATA, self.HEADERS) and flags & self.END_STREAM:
                return succeeded

    def _open_stream(self, method: int, flags: int, more_fields: bytes) -> bytes:
        self._stream += 2
        fields = (
            bytes([self.WHOLE_FIELD | method, self.WHOLE_FIELD | self.SCHEME_HTTP])
            + self._field(self.AUTHORITY, b"localhost")
            + self._field(self.PATH, POLL_PATH)
            + more_fields
        )
        return self._frame(self.HEADERS, self.END_HEADERS | flags, self._stream, fields)

    async def _read_frame(self) -> tuple[int, int, bytes]:
        header = await self.reader.readexactly(9)
        payload = await self.reader.readexactly(int.from_bytes(header[:3], "big"))
        return header[3], header[4], payload

    @staticmethod
    def _field(name: int, value: bytes) -> bytes:
        """A literal field that is not indexed (RFC 7541, section 6.2.2)."""
        return bytes([name] if name < 15 else [15, name - 15]) + bytes([len(value)]) + value

    @staticmethod
    def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
        return len(payload).to_bytes(3, "big") + struct.pack("!BBI", kind, flags, stream) + payload


class WebSocket(Conversation):
    """RFC 6455, with short messages that the server echoes."""

    TEXT, CLOSE, PING, PONG = 0x81, 0x88, 0x89, 0x8A  # Each with the bit of a final fragment.
    PATH = b"/"

    async def greet(self) -> None:
        self.writer.write(
            b"GET %s HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s==\r\n\r\n" % (self.PATH, b"A" * 22)
        )
        await self.reader.readuntil(b"\r\n\r\n")

    def request(self, chance: random.Random) -> bytes:
        return self._frame(self.TEXT, b"x" * 100)

    async def read_reply(self) -> bool:
        while True:
            kind, length = await self.reader.readexactly(2)
            payload = await self.reader.readexactly(length)
            if kind == self.CLOSE:
                raise EOFError
            if not self._answer_if_ping(kind, payload):
                return kind == self.TEXT

    def _answer_if_ping(self, kind: int, payload: bytes) -> bool:
        if kind == self.PING:
            self.writer.write(self._frame(self.PONG, payload))
        return kind == self.PING

    async def rest(self, seconds: float) -> None:
        """Answers pings meanwhile, as a browser does."""
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self.read_reply(), seconds)

    @staticmethod
    def _frame(kind: int, payload: bytes) -> bytes:
        masked, mask_that_changes_nothing = 0x80, bytes(4)
        return bytes([kind, masked | len(payload)]) + mask_that_changes_nothing + payload


class SocketIo(WebSocket):
    """Version 5 of Socket.IO's protocol, whose pings are messages of text."""

    PATH = b"/socket.io/?EIO=4&transport=websocket"
    PING_TEXT, PONG_TEXT, CONNECT, EVENT_WITH_REPLY = b"2", b"3", b"40", b"421"

    async def greet(self) -> None:
        await super().greet()
        await self.read_reply()  # The server's settings.
        self.writer.write(self._frame(self.TEXT, self.CONNECT))
        await self.read_reply()

    def request(self, chance: random.Random) -> bytes:
        return self._frame(self.TEXT, self.EVENT_WITH_REPLY + b'["echo","%s"]' % (b"x" * 100))

    def _answer_if_ping(self, kind: int, payload: bytes) -> bool:
        if payload == self.PING_TEXT:
            self.writer.write(self._frame(self.TEXT, self.PONG_TEXT))
        return payload == self.PING_TEXT


class Smtp(Conversation):
    """RFC 5321. A request is the first command of a mail, whose others follow it at once."""

    async def greet(self) -> None:
        await self._read_line()
        self.writer.write(b"HELO localhost\r\n")
        await self._read_line()

    def request(self, chance: random.Random) -> bytes:
        return b"MAIL FROM:<from@example.com>\r\n"

    async def read_reply(self) -> bool:
        mail = b"Subject: x\r\n\r\n" + (b"x" * 70 + b"\r\n") * 10 + b"."
        for command in (b"RCPT TO:<to@example.com>", b"DATA", mail):
            await self._read_line()
            self.writer.write(command + b"\r\n")
        return (await self._read_line()).startswith(b"250")

    async def _read_line(self) -> bytes:
        return await self.reader.readuntil(b"\r\n")


class DnsOverTcp(Conversation):
    """RFC 1035, sections 4.1 and 4.2.2."""

    def request(self, chance: random.Random) -> bytes:
        recursion_desired, type_a, class_in = 0x0100, 1, 1
        labels = popular_name(chance).encode().split(b".") + [b""]
        query = (
            struct.pack("!6H", chance.getrandbits(16), recursion_desired, 1, 0, 0, 0)
            + b"".join(bytes([len(label)]) + label for label in labels)
            + struct.pack("!2H", type_a, class_in)
        )
        return struct.pack("!H", len(query)) + query

    async def read_reply(self) -> bool:
        (length,) = struct.unpack("!H", await self.reader.readexactly(2))
        response_code = (await self.reader.readexactly(length))[3] & 0x0F
        return response_code == 0


class Postgres(Conversation):
    """Version 3 of PostgreSQL's protocol, with simple queries and no password."""

    async def greet(self) -> None:
        startup = struct.pack("!HH", 3, 0) + b"user\0postgres\0database\0postgres\0\0"
        self.writer.write(self._with_length(startup))
        await self.read_reply()

    def request(self, chance: random.Random) -> bytes:
        query = b"SELECT abalance FROM pgbench_accounts WHERE aid = %d\0"
        return b"Q" + self._with_length(query % chance.randint(1, 100_000))

    async def read_reply(self) -> bool:
        error, ready_for_query = b"E", b"Z"
        succeeded = True
        while True:
            kind, length = struct.unpack("!cI", await self.reader.readexactly(5))
            await self.reader.readexactly(length - 4)
            succeeded = succeeded and kind != error
            if kind == ready_for_query:
                return succeeded

    @staticmethod
    def _with_length(body: bytes) -> bytes:
        return struct.pack("!I", 4 + len(body)) + body


_SPEAKERS: dict[Protocol, type[Conversation]] = {
    Protocol.HTTP1: Http1,
    Protocol.HTTP2: Http2,
    Protocol.WEBSOCKET: WebSocket,
    Protocol.SOCKET_IO: SocketIo,
    Protocol.SMTP: Smtp,
    Protocol.DNS: DnsOverTcp,
    Protocol.POSTGRES: Postgres,
}


@functools.cache
def _tls_context(protocol: Protocol) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile="cert.pem")
    if protocol is Protocol.HTTP2:
        context.set_alpn_protocols(["h2"])
    return context


async def connect(recording: Recording) -> Conversation:
    if recording.protocol is Protocol.HTTP3:
        from .http3 import connect_by_quic  # Only this recording's Python has aioquic.
        return await connect_by_quic()
    if recording.protocol is Protocol.TURN:
        from .turn import connect_to_relay  # It imports this module.
        return await connect_to_relay()
    tls = _tls_context(recording.protocol) if recording.tls else None
    return _SPEAKERS[recording.protocol](*await asyncio.open_connection(HOST, SERVER_PORT, ssl=tls))
