"""The traces of the corpus: for each, the program, how it is started, and its clients."""

import dataclasses
import enum
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2]
CORPUS = BENCH / "corpus"
CONFIGS = BENCH / "recorder/corpus/configs"
CACHE = BENCH.parent / "build-corpus"
CONDA_PREFIX = CACHE / "conda-forge"
NPM_PREFIX = CACHE / "npm"
HELD_OUT_PREFIX = "held-out-"

# Every recording runs in a network namespace of its own, so all can use the same ports. The files
# in configs/ repeat these values.
HOST = "127.0.0.1"
SERVER_PORT = 8000
ORIGIN_PORT = 9000  # The origin is what stands behind the server: a web site, a zone, a database.


class RecordingError(Exception):
    """A trace cannot be recorded. The message says why."""


class Protocol(enum.Enum):
    HTTP1 = enum.auto()
    HTTP2 = enum.auto()
    HTTP3 = enum.auto()
    WEBSOCKET = enum.auto()
    SOCKET_IO = enum.auto()
    SMTP = enum.auto()
    DNS = enum.auto()
    POSTGRES = enum.auto()
    TURN = enum.auto()


@dataclasses.dataclass(frozen=True)
class Program:
    package: str
    command: tuple[str, ...]  # It runs in an empty directory.
    idle_timeout_seconds: int  # How long it keeps a connection whose client is silent.
    nginx_log: str = ""  # If set, the trace is imported from this file, not made by bench/record.
    from_conda_forge: bool = False  # Otherwise the package is Debian's.
    npm_package: str = ""  # What it needs besides, for Node.js.


@dataclasses.dataclass(frozen=True)
class Recording:
    program: Program
    protocol: Protocol
    connections: int
    busy_clients: int = 50  # Raised for a server that 50 would leave idle much of the time.
    tls: bool = False  # Over TCP. QUIC always has it.

    @property
    def is_large(self) -> bool:
        return self.connections >= 10_000

    @property
    def slow_clients(self) -> int:
        return 0 if self.protocol is Protocol.TURN else self.connections // 10  # UDP has no pieces.

    @property
    def idle_clients(self) -> int:
        return self.connections - self.slow_clients - self.busy_clients

    @property
    def seconds(self) -> int:
        return 3 * self.program.idle_timeout_seconds + 1


@dataclasses.dataclass(frozen=True)
class HeldOutRecording(Recording):
    """Default time-outs need a long recording, so the busy clients pause to keep it small."""

    busy_clients: int = 20
    busy_requests_per_second: int = 40

    @property
    def seconds(self) -> int:
        if self.is_large:
            return super().seconds
        return min(max(240, super().seconds), 660)


NGINX = Program("nginx", ("nginx", "-p", ".", "-c", f"{CONFIGS}/nginx.conf"), 5, "debug.log")
NGHTTPX = Program("nghttp2-proxy", ("nghttpx", f"--conf={CONFIGS}/nghttpx.conf"), 3)
AIOHTTP = Program("python3-aiohttp", ("/usr/bin/python3", f"{CONFIGS}/aiohttp_gateway.py"), 3)
PGBOUNCER = Program("pgbouncer", ("pgbouncer", f"{CONFIGS}/pgbouncer.ini"), 3)
UNBOUND = Program("unbound", ("unbound", "-c", f"{CONFIGS}/unbound.conf"), 3)
KNOT_RESOLVER = Program("knot-resolver", ("kresd", "-n", "-c", f"{CONFIGS}/kresd.conf", "."), 3)

TUNING_RECORDINGS = {
    "nginx-100": Recording(NGINX, Protocol.HTTP1, 100),
    "nginx-1000": Recording(NGINX, Protocol.HTTP1, 1_000),
    "nginx-10000": Recording(NGINX, Protocol.HTTP1, 10_000),
    "nghttpx-http1": Recording(NGHTTPX, Protocol.HTTP1, 1_000, busy_clients=150),
    "nghttpx-http2": Recording(NGHTTPX, Protocol.HTTP2, 1_000),
    "aiohttp": Recording(AIOHTTP, Protocol.HTTP1, 1_000),
    "pgbouncer": Recording(PGBOUNCER, Protocol.POSTGRES, 1_000),
    "unbound": Recording(UNBOUND, Protocol.DNS, 1_000),
    "knot-resolver": Recording(KNOT_RESOLVER, Protocol.DNS, 1_000, busy_clients=100),
}

NODE_GATEWAY = Program("nodejs", ("node", f"{CONFIGS}/node_gateway.js"), 5)
NODE_SITE = Program("nodejs", ("node", f"{CONFIGS}/node_site.js"), 5)
# Debian has no aioquic, and its Hypercorn 0.13 arms no time-out after a connection's first request.
_HYPERCORN = (f"{CONDA_PREFIX}/bin/hypercorn", "--workers=0", f"--bind={HOST}:{SERVER_PORT}",
              "recorder.corpus.configs.asgi_site:site")
_WITH_QUIC = (f"--quic-bind={HOST}:{SERVER_PORT}", "--certfile=cert.pem", "--keyfile=key.pem")
HYPERCORN = Program("hypercorn", _HYPERCORN, 5, from_conda_forge=True)
AIOQUIC = Program("aioquic", _HYPERCORN + _WITH_QUIC, 60, from_conda_forge=True)
WEBSOCKETS = Program("python3-websockets", ("/usr/bin/python3", f"{CONFIGS}/websocket_echo.py"), 40)
AIOSMTPD = Program("python3-aiosmtpd", ("/usr/bin/python3", "-m", "aiosmtpd", "--nosetuid",
                                        f"--listen={HOST}:{SERVER_PORT}",
                                        "--class=aiosmtpd.handlers.Sink"), 300)
BIND = Program("bind9", ("named", "-g", "-4", "-n", "1", "-c", f"{CONFIGS}/named.conf"), 30)
NSD = Program("nsd", ("nsd", "-d", "-c", f"{CONFIGS}/nsd.conf"), 120)
SOCKET_IO = Program("nodejs", ("node", f"{CONFIGS}/socketio_echo.js"), 45,
                    npm_package="socket.io@4.8.1")
COTURN = Program("coturn", ("turnserver", "-c", f"{CONFIGS}/turnserver.conf"), 300)

HELD_OUT_RECORDINGS = {HELD_OUT_PREFIX + name: recording for name, recording in {
    "node-http": HeldOutRecording(NODE_GATEWAY, Protocol.HTTP1, 150, busy_requests_per_second=20),
    "node-https": HeldOutRecording(NODE_SITE, Protocol.HTTP1, 150, tls=True,
                                   busy_requests_per_second=150),
    "hypercorn": HeldOutRecording(HYPERCORN, Protocol.HTTP2, 150, busy_requests_per_second=10),
    "aioquic": HeldOutRecording(AIOQUIC, Protocol.HTTP3, 200, busy_requests_per_second=10),
    "websockets": HeldOutRecording(WEBSOCKETS, Protocol.WEBSOCKET, 500),
    "aiosmtpd": HeldOutRecording(AIOSMTPD, Protocol.SMTP, 1_000, busy_requests_per_second=10),
    "bind": HeldOutRecording(BIND, Protocol.DNS, 500),
    "nsd": HeldOutRecording(NSD, Protocol.DNS, 300, tls=True, busy_requests_per_second=60),
    "bind-12000": HeldOutRecording(BIND, Protocol.DNS, 12_000),
    "aiosmtpd-12000": HeldOutRecording(AIOSMTPD, Protocol.SMTP, 12_000, busy_requests_per_second=2),
    "socketio-15000": HeldOutRecording(SOCKET_IO, Protocol.SOCKET_IO, 15_000),
    "coturn-15000": HeldOutRecording(COTURN, Protocol.TURN, 15_000, busy_requests_per_second=2),
}.items()}

RECORDINGS: dict[str, Recording] = {**TUNING_RECORDINGS, **HELD_OUT_RECORDINGS}

# The packages of the load tools (h2load, dnsperf, pgbench) and of the database behind PgBouncer.
LOAD_PACKAGES = ("nghttp2-client", "dnsperf", "postgresql")


def stored_path(name: str, corpus: Path) -> Path:
    return corpus / f"{name.replace(HELD_OUT_PREFIX, 'held-out/')}.csv.xz"
