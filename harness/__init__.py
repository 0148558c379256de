"""What tests/ and bench/ share: a server process, and a client to talk to it."""

from harness.client import Client, HttpError, ndjson
from harness.connection import Connection, Response, encode_request
from harness.server import ROOT, Server, ServerError, trawl_binary
from harness.waiting import until

__all__ = [
    "ROOT", "Client", "Connection", "HttpError", "Response", "Server", "ServerError",
    "encode_request", "ndjson", "trawl_binary", "until",
]
