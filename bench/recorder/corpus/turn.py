"""A client of a TURN server (RFC 8656), in a call. The other party has several addresses."""

import asyncio
import random
import struct
from typing import Any, Optional

from .catalogue import HOST, SERVER_PORT
from .conversations import Conversation

ALLOCATE, REFRESH, CREATE_PERMISSION, CHANNEL_BIND, SUCCESS = 0x003, 0x004, 0x008, 0x009, 0x100
CHANNEL_NUMBER, XOR_PEER_ADDRESS, REQUESTED_TRANSPORT = 0x0C, 0x12, 0x19
COOKIE, IPV4, UDP, FIRST_CHANNEL, FIRST_PEER = 0x2112A442, 1, 17, 0x4000, 0x7F000101
PEER_ADDRESSES = 7
ALLOCATION_SECONDS = 600
# On the server's address, the clients would take the ports that it needs for its relays.
CLIENT_HOST = "127.0.0.2"


class Turn(Conversation, asyncio.DatagramProtocol):
    """A request makes or refreshes the allocation. One for each address follows at once."""

    def __init__(self) -> None:
        self.reader = asyncio.StreamReader()
        self._replies: asyncio.Queue[bytes] = asyncio.Queue()
        self._expiry: Optional[asyncio.TimerHandle] = None

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def datagram_received(self, data: bytes, sender: Any) -> None:
        self._replies.put_nowait(data)

    def request(self, chance: random.Random) -> bytes:
        if self._expiry:
            return message(REFRESH, b"")
        return message(ALLOCATE, struct.pack("!HHB3x", REQUESTED_TRANSPORT, 4, UDP))

    async def send(self, data: bytes) -> None:
        self._transport.sendto(data)

    async def read_reply(self) -> bool:
        succeeded = await self._next_is_success()
        channel = struct.pack("!HHH2x", CHANNEL_NUMBER, 4, FIRST_CHANNEL)
        for peer in range(PEER_ADDRESSES):
            address = struct.pack("!HHxBHI", XOR_PEER_ADDRESS, 8, IPV4, SERVER_PORT ^ COOKIE >> 16,
                                  (FIRST_PEER + peer) ^ COOKIE)
            await self.send(message(CREATE_PERMISSION, address) if peer
                            else message(CHANNEL_BIND, channel + address))
            succeeded &= await self._next_is_success()
        # UDP has no hanging up, so the conversation ends when the server must have forgotten it.
        if self._expiry:
            self._expiry.cancel()
        loop = asyncio.get_running_loop()
        self._expiry = loop.call_later(ALLOCATION_SECONDS + 5, self.reader.feed_eof)
        return succeeded

    async def _next_is_success(self) -> bool:
        return int.from_bytes((await self._replies.get())[:2], "big") & 0x110 == SUCCESS

    def abort(self) -> None:
        self._transport.close()


def message(method: int, attributes: bytes) -> bytes:
    transaction = random.randbytes(12)
    return struct.pack("!HHI", method, len(attributes), COOKIE) + transaction + attributes


async def connect_to_relay() -> Conversation:
    _, conversation = await asyncio.get_running_loop().create_datagram_endpoint(
        Turn, local_addr=(CLIENT_HOST, 0), remote_addr=(HOST, SERVER_PORT))
    return conversation
