"""HTTP/1.1 on a raw keep-alive socket, lean enough to time replies of 50 microseconds."""

import json
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from time import perf_counter_ns
from typing import Any

RECEIVE_SIZE = 1 << 16


@dataclass
class Response:
    status: int
    headers: dict[str, str]  # Names are in lower case.
    body: bytes
    elapsed_ns: int  # From before the first byte was sent until the last one arrived.

    @property
    def text(self) -> str:
        return self.body.decode()

    @property
    def json(self) -> Any:
        return json.loads(self.body)


def encode_request(method: str, target: str, body: bytes | None = None,
                   headers: Mapping[str, str | None] | None = None) -> bytes:
    """A whole request. `headers` replace the default ones, and None removes one."""
    fields: dict[str, str | None] = {"Host": "127.0.0.1"}
    if body is not None:
        fields["Content-Type"] = "application/json"
        fields["Content-Length"] = str(len(body))
    for name, value in (headers or {}).items():
        fields[name.title()] = value
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode() + (body or b"")


class Connection:
    """Connects on first use and after any failure, but never repeats a request. One thread."""

    def __init__(self, port: int, timeout: float = 120) -> None:
        self.port = port
        self.timeout = timeout
        self.tls: ssl.SSLContext | None = None
        self.source = ""  # The loopback address to call from.
        self._socket: socket.socket | None = None
        self._buffer = bytearray()
        self._received_at = 0

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None
        self._buffer.clear()

    def exchange(self, request: bytes) -> Response:
        """Sends an encoded request. A dropped connection or a timeout raises OSError."""
        try:
            if not self._socket:
                self._socket = socket.create_connection(("127.0.0.1", self.port), self.timeout,
                                                        (self.source, 0) if self.source else None)
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self.tls:
                    self._socket = self.tls.wrap_socket(self._socket, server_hostname="127.0.0.1")
            started = perf_counter_ns()
            try:
                self._socket.sendall(request)
            except (BrokenPipeError, ConnectionResetError):
                pass  # A server that refuses a body at its headers has already answered.
            self._receive()
            status, headers = self._read_head()
            body = b"" if request.startswith(b"HEAD ") else self._read_body(headers)
        except BaseException:
            self.close()
            raise
        if headers.get("connection", "").lower() == "close":
            self.close()
        return Response(status, headers, body, self._received_at - started)

    def _receive(self) -> None:
        assert self._socket
        data = self._socket.recv(RECEIVE_SIZE)
        self._received_at = perf_counter_ns()
        if not data:
            raise ConnectionResetError("the server closed the connection before its reply ended")
        self._buffer += data

    def _take(self, size: int) -> bytes:
        while len(self._buffer) < size:
            self._receive()
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data

    def _take_until(self, end: bytes) -> bytes:
        while (at := self._buffer.find(end)) < 0:
            self._receive()
        return self._take(at + len(end))[:at]

    def _read_head(self) -> tuple[int, dict[str, str]]:
        first, *lines = self._take_until(b"\r\n\r\n").decode("latin-1").split("\r\n")
        status = int(first.split()[1])
        if status == 100:
            return self._read_head()
        headers: dict[str, str] = {}
        for line in lines:
            name, _, value = line.partition(":")
            earlier = headers.get(name := name.lower())
            headers[name] = f"{earlier}, {value.strip()}" if earlier else value.strip()
        return status, headers

    def _read_body(self, headers: dict[str, str]) -> bytes:
        if headers.get("transfer-encoding", "").lower() != "chunked":
            return self._take(int(headers.get("content-length", 0)))
        chunks = []
        while size := int(self._take_until(b"\r\n"), 16):
            chunks.append(self._take(size + 2)[:size])
        self._take_until(b"\r\n")
        return b"".join(chunks)
