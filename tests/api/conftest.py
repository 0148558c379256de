"""Fixtures for tests against the real binary ($TRAWL_BINARY, or build/trawl).

A server that crashes, prints a sanitizer report or exits uncleanly fails the test that used it.
"""

import fcntl
import os
import struct
import subprocess
import termios
from contextlib import ExitStack, suppress

import pytest

from harness import Server, ServerError
from harness.cluster import Cluster
from harness.programs import NoInstaller
from harness.s3 import Seaweed
from harness.server import SANITIZER_REPORT, trawl_binary


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """Skips a test whose outside program cannot be installed, unless CI insists on it."""
    if call.excinfo and call.excinfo.errisinstance(NoInstaller):
        if not os.environ.get("TRAWL_NEEDS_PROGRAMS"):
            call.excinfo = pytest.CallInfo.from_call(
                lambda: pytest.skip(str(call.excinfo.value)), call.when).excinfo
    yield


class SharedServer:
    """Replaces a broken server or cluster, so that one crash fails one test."""

    def __init__(self, make):
        self.make = make
        self.server = None

    def get(self):
        if not self.server:
            self.server = self.make().__enter__()
        return self.server

    def close(self):
        server, self.server = self.server, None
        if server:
            server.close()

    def lend(self, connect):
        server = self.get()
        yield server
        try:
            server.check()
            with connect(server) as cleaner:
                cleaner.delete_all_indices()
        except Exception as error:
            try:
                self.close()
            except ServerError as cause:
                raise cause from None
            raise error


@pytest.fixture(scope="session")
def shared_server():
    shared = SharedServer(Server)
    yield shared
    shared.close()


@pytest.fixture
def server(shared_server):
    """The server that all tests share, with no indices. Do not stop it: see `start_server`."""
    yield from shared_server.lend(Server.connect)


@pytest.fixture
def client(server):
    with server.connect() as client:
        yield client


@pytest.fixture
def start_server():
    """Starts private servers: `start_server(*flags, settings={}, env={}, data=folder)`."""
    with ExitStack() as servers:
        yield lambda *args, **options: servers.enter_context(Server(*args, **options))


@pytest.fixture(scope="module")
def shared_cluster():
    shared = SharedServer(Cluster)
    yield shared
    shared.close()


@pytest.fixture
def cluster(shared_cluster):
    """Three nodes that a module's tests share, with no indices. To stop one: `start_cluster`."""
    yield from shared_cluster.lend(lambda cluster: cluster[0].connect())


@pytest.fixture
def start_cluster():
    """Starts private clusters: `start_cluster(nodes=3, etcd=1, settings={})`."""
    with ExitStack() as clusters:
        yield lambda *args, **options: clusters.enter_context(Cluster(*args, **options))


@pytest.fixture(scope="session")
def seaweed():
    """An S3 server that all tests share."""
    with Seaweed() as store:
        yield store


@pytest.fixture
def command_setting(server, tmp_path):
    """Commands run in `tmp_path` and call the shared server, whatever proxy is set."""
    env = {**os.environ, "TRAWL_URL": server.url, "http_proxy": "broken://"}
    return {"cwd": tmp_path, "env": {**env, "no_proxy": "", "NO_PROXY": ""}}


@pytest.fixture
def trawl(command_setting):
    """Runs a command to its end: `trawl("load", "books", stdin=b"...")`."""
    def run(*args, stdin=b""):
        result = subprocess.run([trawl_binary(), *map(str, args)], input=stdin, timeout=120,
                                capture_output=True, **command_setting)
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        assert not SANITIZER_REPORT.search(result.stderr), result.stderr
        return result
    return run


@pytest.fixture
def trawl_on_terminal(command_setting):
    """Runs a command that must succeed, and returns what its terminal shows."""
    def run(*args, width=80):
        screen, terminal = os.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        with subprocess.Popen([trawl_binary(), *map(str, args)], stdout=terminal, stderr=terminal,
                              **command_setting) as process:
            os.close(terminal)
            shown = b""
            with suppress(OSError):  # Reading fails once the command has closed the terminal.
                while data := os.read(screen, 65536):
                    shown += data
        os.close(screen)
        assert process.returncode == 0, shown
        return shown.decode()
    return run
