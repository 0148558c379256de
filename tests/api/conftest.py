"""Fixtures for tests against the real binary ($TRAWL_BINARY, or build/trawl).

A server that crashes, prints a sanitizer report or exits uncleanly fails the test that used it.
"""

from contextlib import ExitStack

import pytest

from harness import Server, ServerError


class SharedServer:
    """Replaces a broken server, so that one crash fails one test."""

    def __init__(self):
        self.server = None

    def get(self):
        if not self.server:
            self.server = Server().__enter__()
        return self.server

    def close(self):
        server, self.server = self.server, None
        if server:
            server.close()


@pytest.fixture(scope="session")
def shared_server():
    shared = SharedServer()
    yield shared
    shared.close()


@pytest.fixture
def server(shared_server):
    """The server that all tests share, with no indices. Do not stop it: see `start_server`."""
    server = shared_server.get()
    yield server
    try:
        server.check()
        with server.connect() as cleaner:
            cleaner.delete_all_indices()
    except Exception as error:
        try:
            shared_server.close()
        except ServerError as cause:
            raise cause from None
        raise error


@pytest.fixture
def client(server):
    with server.connect() as client:
        yield client


@pytest.fixture
def start_server():
    """Starts private servers: `start_server(*flags, settings={}, env={}, data=folder)`."""
    with ExitStack() as servers:
        yield lambda *args, **options: servers.enter_context(Server(*args, **options))
