"""A reply that is read piece by piece, for a client that is slow or leaves."""

import socket
from http.client import HTTPResponse
from typing import Any, Self

from harness.client import encode_body
from harness.connection import encode_request

TIMEOUT_SECONDS = 120


class Download:
    """Sends a POST at once. Reading a reply that was cut off raises OSError or HTTPException."""

    def __init__(self, port: int, target: str, body: Any, *, version: str = "1.1",
                 headers: dict[str, str | None] | None = None) -> None:
        request = encode_request("POST", target, encode_body(body), headers)
        self._socket = socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS)
        self._socket.sendall(request.replace(b"HTTP/1.1", f"HTTP/{version}".encode(), 1))
        self._reply = HTTPResponse(self._socket)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def reply(self) -> HTTPResponse:
        """Waits for the status and headers."""
        self._reply.begin()
        return self._reply

    def close(self) -> None:
        self._reply.close()
        self._socket.close()
