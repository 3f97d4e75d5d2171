"""A connection to one gRPC server. It never resends a call, and never makes one wait out a backoff."""

import json
import re
import ssl
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import grpc

MAX_METADATA_BYTES = 1024 * 1024
MAX_CONNECTIONS = 1024
"""A server limits the open calls of each connection. When all are full, gRPC opens another, up to this many."""
PING_SECONDS = 360
"""A caller's own pings end at the proxy. By default, a server hangs up on pings less than five minutes apart."""
SILENCE_SECONDS = 60
"""A connection is dead once a ping, or on Linux any data, has gone unacknowledged for so long."""

_URL = re.compile(r"(grpcs?)://(\[[0-9a-fA-F:.]+\]|[\w.-]+)(?::(\d{1,5}))?/?", re.ASCII)
_OPTIONS = (
    ("grpc.enable_retries", 0),  # also the transparent ones
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.service_config", json.dumps({"connectionScaling": {"maxConnectionsPerSubchannel": MAX_CONNECTIONS}})),
    ("grpc.max_connections_per_subchannel_cap", MAX_CONNECTIONS),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),  # or a new channel would inherit the backoff of the last
    ("grpc.max_metadata_size", MAX_METADATA_BYTES),
)


class Connection:
    """Raises `ValueError` for a URL or a file that cannot work. Nothing is opened until it is used."""

    def __init__(
        self,
        url: str,
        *,
        ca: Path | None = None,
        cert: Path | None = None,
        key: Path | None = None,
        max_message_bytes: int = -1,
    ) -> None:
        found = _URL.fullmatch(url)
        secure = url.startswith("grpcs:")
        if not found or not 0 < (port := int(found[3] or (443 if secure else 0))) < 65536:
            raise ValueError("the URL is not grpc://HOST:PORT or grpcs://HOST:PORT")
        if not secure and (ca or cert or key):
            raise ValueError("a certificate is given, but grpc:// has no TLS; write grpcs://")
        self.host, self.port = found[2].strip("[]"), port
        self.target = f"{found[2]}:{port}"
        self._credentials = grpc.ssl_channel_credentials(read_ca(ca), *read_identity(cert, key)) if secure else None
        self._options = (
            *_OPTIONS,
            ("grpc.max_receive_message_length", max_message_bytes),
            ("grpc.keepalive_time_ms", int(1000 * PING_SECONDS)),
            ("grpc.keepalive_timeout_ms", int(1000 * SILENCE_SECONDS)),
            ("grpc.http2.ping_timeout_ms", int(1000 * SILENCE_SECONDS)),
            ("grpc.http2.max_pings_without_data", 0),
        )
        self._current: grpc.aio.Channel | None = None
        self._users: Counter[grpc.aio.Channel] = Counter()

    @asynccontextmanager
    async def channel(self) -> AsyncIterator[Any]:
        """A `grpc.aio.Channel`. One that failed to connect refuses calls for a while, so the next call gets another."""
        if self._current is None or is_down(self._current):
            failed, self._current = self._current, self._open()
            await self._release(failed)
        channel = self._current
        self._users[channel] += 1
        try:
            yield channel
        finally:
            self._users[channel] -= 1
            if channel is self._current and is_down(channel):
                self._current = None
            await self._release(channel)

    async def close(self) -> None:
        last, self._current = self._current, None
        await self._release(last)

    def _open(self) -> grpc.aio.Channel:
        target = f"dns:///{self.target}"  # a host may be named `unix`
        if self._credentials:
            return grpc.aio.secure_channel(target, self._credentials, self._options)
        return grpc.aio.insecure_channel(target, self._options)

    async def _release(self, channel: grpc.aio.Channel | None) -> None:
        if channel is not None and channel is not self._current and not self._users[channel]:
            del self._users[channel]
            await channel.close(None)


def is_down(channel: grpc.aio.Channel) -> bool:
    return channel.get_state() is grpc.ChannelConnectivity.TRANSIENT_FAILURE


def read_ca(path: Path | None) -> bytes | None:
    """Checked here, since gRPC takes any bytes and then fails each handshake."""
    if path is None:
        return None
    pem = _read(path)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise ValueError(f"{path} holds no certificate in PEM") from None
    return pem


def read_identity(cert: Path | None, key: Path | None) -> tuple[bytes | None, bytes | None]:
    """A key and its certificate chain. With no file of its own, the key is in the certificate's."""
    if cert is None:
        if key:
            raise ValueError(f"the key {key} is given without its certificate")
        return None, None
    pair = _read(key or cert), _read(cert)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise ValueError(f"{cert} and {key or cert} are not a certificate and its unencrypted key, in PEM") from None
    return pair


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
