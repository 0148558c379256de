"""A Trawl process on a free port, which can be stopped, killed and started again."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from harness.client import Client

ROOT = Path(__file__).resolve().parent.parent
LISTENING = re.compile(r"listening on (https?)://127\.0\.0\.1:(\d+)\D")
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")
PATIENCE_SECONDS = 60
# So that writes do not depend on how full this machine's disk is.
NO_FLOOD_STAGE = "cluster.routing.allocation.disk.watermark.flood_stage=0b"


class ServerError(Exception):
    pass


def trawl_binary() -> Path:
    return Path(os.environ.get("TRAWL_BINARY") or ROOT / "build/trawl").resolve()


class Server:
    """Each `start` picks a new port and reads `args`, `settings` and `env` afresh.

    `settings` become -E flags. Without `data`, the server gets a folder that `close` removes.
    """

    def __init__(self, *args: str, settings: Mapping[str, object] | None = None,
                 env: Mapping[str, str] | None = None, data: Path | None = None,
                 wrapper: Sequence[str] = ()) -> None:
        self.args = list(args)
        self.settings = dict(settings or {})
        self.env = dict(env or {})
        self.wrapper = list(wrapper)  # A command that execs the server, such as prlimit.
        self._folder = Path(tempfile.mkdtemp(prefix="trawl-"))
        self.data = data or self._folder / "data"
        self.log_path = self._folder / "log"
        self.log_path.touch()
        self.process: subprocess.Popen[bytes] | None = None
        self.client = Client(0)
        self.scheme = "http"

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            shutil.rmtree(self._folder)
            raise

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def port(self) -> int:
        return self.client.port

    @property
    def url(self) -> str:
        return f"{self.scheme}://127.0.0.1:{self.port}"

    @property
    def pid(self) -> int:
        assert self.process, "the server is not running"
        return self.process.pid

    @property
    def log(self) -> str:
        """All that the server has printed, over all its starts."""
        return self.log_path.read_text(errors="replace")

    def connect(self) -> Client:
        """A further connection, for another thread."""
        client = Client(self.port)
        client.tls, client.authorization = self.client.tls, self.client.authorization
        return client

    def start(self) -> Self:
        """Returns once the server listens. Raises ServerError, with its log, if it exits."""
        assert not self.process, "the server is already running"
        command = [*self.wrapper, str(trawl_binary()), "serve", "--data", str(self.data)]
        command += ["-E", NO_FLOOD_STAGE]
        command += self.args if "--port" in self.args else ["--port", "0", *self.args]
        for name, value in self.settings.items():
            command += ["-E", f"{name}={str(value).lower() if isinstance(value, bool) else value}"]
        earlier = len(self.log)
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, env={**os.environ, **self.env})
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := LISTENING.search(self.log, earlier)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise self._failure(f"did not start (status {self.wait()})")
            time.sleep(0.001)
        self.client.close()
        self.scheme, self.client.port = found[1], int(found[2])
        return self

    def wait(self) -> int:
        """The exit status of a server that the caller expects to end; negative for a signal."""
        assert self.process, "the server is not running"
        status = self.process.wait(PATIENCE_SECONDS)
        self.process = None
        return status

    def stop(self) -> None:
        """Sends SIGTERM, and raises ServerError unless the exit is clean."""
        self.client.close()
        self._end(signal.SIGTERM, expected=0)

    def kill(self) -> None:
        """Sends SIGKILL. Another thread may be using the client meanwhile."""
        self._end(signal.SIGKILL, expected=-signal.SIGKILL)

    def restart(self) -> "Server":
        self.stop()
        return self.start()

    def check(self) -> None:
        """Raises ServerError if the server has died unasked or a sanitizer has spoken."""
        if self.process and self.process.poll() is not None:
            raise self._failure(f"died with status {self.wait()}")
        log = self.log
        if report := SANITIZER_REPORT.search(log):
            start = log.rfind("\n", 0, report.start()) + 1
            raise ServerError(f"the server printed a sanitizer report:\n{log[start:][:12000]}")

    def close(self) -> None:
        try:
            if self.process:
                self.stop()
            self.check()
        finally:
            self.client.close()
            shutil.rmtree(self._folder)

    def _end(self, signal_number: int, expected: int) -> None:
        assert self.process, "the server is not running"
        if self.process.poll() is not None:
            self.check()
        self.process.send_signal(signal_number)
        try:
            status = self.wait()
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.wait()
            raise self._failure("did not stop when asked") from None
        self.check()
        if status != expected:
            raise self._failure(f"exited with status {status} on signal {signal_number}")

    def _failure(self, what: str) -> ServerError:
        return ServerError(f"the server {what}. The end of its log:\n{self.log[-12000:]}")
