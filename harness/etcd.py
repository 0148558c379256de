"""An etcd cluster on free loopback ports, whose members can be killed, paused and wiped."""

import base64
import http.client
import json
import random
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from harness.certificates import make_certificates
from harness.service import Service
from harness.waiting import until

USERNAME, PASSWORD = "root", "etcd-test-password"


class EtcdError(Exception):
    pass


def free_port() -> int:
    """Below the range of outgoing connections, so that it stays free while its owner is down."""
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def encode(text: str | bytes) -> str:
    return base64.b64encode(text.encode() if isinstance(text, str) else text).decode()


def prefix_range(prefix: str) -> dict[str, str]:
    return {"key": encode(prefix), "range_end": encode(prefix[:-1] + chr(ord(prefix[-1]) + 1))}


class Member:
    """Keeps its ports over restarts."""

    def __init__(self, etcd: "Etcd", name: str) -> None:
        self.etcd, self.name = etcd, name
        self.port = free_port()
        self.url = f"{'https' if etcd.tls else 'http'}://127.0.0.1:{self.port}"
        self.peer_url = f"http://127.0.0.1:{free_port()}"
        self.data = etcd.folder / name
        self.log_path = etcd.folder / f"{name}.log"
        self.process: subprocess.Popen[bytes] | None = None
        self.paused = False
        self.state = "new"

    @property
    def running(self) -> bool:
        return self.process is not None and not self.paused

    def start(self) -> None:
        """Returns at once, since a member serves only with a quorum: see `Etcd.wait`."""
        assert not self.process, "the member is already running"
        peers = ",".join(f"{member.name}={member.peer_url}" for member in self.etcd.members)
        command = ["etcd", f"--name={self.name}", f"--data-dir={self.data}",
                   f"--listen-client-urls={self.url}", f"--advertise-client-urls={self.url}",
                   f"--listen-peer-urls={self.peer_url}",
                   f"--initial-advertise-peer-urls={self.peer_url}", f"--initial-cluster={peers}",
                   f"--initial-cluster-state={self.state}", *self.etcd.flags]
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process, self.paused = None, False

    def restart(self) -> None:
        self.kill()
        self.start()

    def pause(self) -> None:
        assert self.process, "the member is not running"
        self.process.send_signal(signal.SIGSTOP)
        self.paused = True

    def resume(self) -> None:
        assert self.process, "the member is not running"
        self.process.send_signal(signal.SIGCONT)
        self.paused = False

    def wipe(self) -> None:
        """Replaces it by a member with an empty disk. The others must be running."""
        self.kill()
        shutil.rmtree(self.data)

        def ask(path: str, body: Any) -> Any:
            return until(partial(self.etcd.try_call, f"cluster/member/{path}", body))

        # Raft must not meet a member that has forgotten its log, so it leaves and joins anew.
        for listed in ask("list", {})["members"]:
            if self.peer_url in listed["peerURLs"]:
                ask("remove", {"ID": listed["ID"]})
        ask("add", {"peerURLs": [self.peer_url]})
        self.state = "existing"
        self.start()

    def call(self, path: str, body: Any, timeout: float = 2) -> Any:
        """A call to the JSON gateway, such as `kv/range`. Raises EtcdError if it fails."""
        headers = {}
        if self.etcd.auth_enabled and path != "auth/authenticate":
            login = self.call("auth/authenticate", {"name": USERNAME, "password": PASSWORD})
            headers["Authorization"] = login["token"]
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=timeout)
        if self.etcd.tls:
            context = ssl.create_default_context(cafile=self.etcd.authority)
            context.load_cert_chain(self.etcd.certificate, self.etcd.key)
            link = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=timeout,
                                               context=context)
        try:
            link.request("POST", f"/v3/{path}", json.dumps(body), headers)
            response = link.getresponse()
            text = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise EtcdError(f"{self.name} did not answer {path}: {error}") from None
        finally:
            link.close()
        if response.status != 200:
            raise EtcdError(f"{self.name} refused {path}: {text!r}")
        return json.loads(text)

    def serves(self) -> bool:
        if self.process and self.process.poll() is not None:
            raise EtcdError(f"{self.name} exited:\n{self.log_path.read_text()[-4000:]}")
        try:
            return bool(self.call("kv/range", {"key": encode("probe")}, timeout=0.5))
        except EtcdError:
            return False


class Etcd(Service):
    """With `tls`, clients need a certificate too. `flags` go to each member."""

    def __init__(self, members: int = 1, *flags: str, tls: bool = False,
                 auth: bool = False) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="trawl-etcd-"))
        self.tls, self.auth, self.auth_enabled = tls, auth, False
        self.authority, self.certificate, self.key = (
            self.folder / name for name in ("ca.crt", "member.crt", "member.key"))
        self.flags = ["--logger=zap", "--log-level=warn", "--pre-vote", "--bcrypt-cost=4",
                      "--strict-reconfig-check=false", *flags]
        if members == 1:  # Alone, it has nobody to wait for before it elects itself.
            self.flags += ["--heartbeat-interval=10", "--election-timeout=100"]
        if tls:
            make_certificates(self.authority, self.certificate, self.key)
            self.flags += [f"--cert-file={self.certificate}", f"--key-file={self.key}",
                           f"--trusted-ca-file={self.authority}", "--client-cert-auth"]
        self.members = [Member(self, f"etcd{number}") for number in range(members)]

    @property
    def urls(self) -> str:
        """For `--etcd`."""
        return ",".join(member.url for member in self.members)

    @property
    def settings(self) -> dict[str, object]:
        """All that a node needs to reach this etcd."""
        settings: dict[str, object] = {"etcd.endpoints": self.urls}
        if self.tls:
            settings |= {"etcd.ssl.certificate_authorities": self.authority,
                         "etcd.ssl.certificate": self.certificate, "etcd.ssl.key": self.key}
        if self.auth:
            settings |= {"etcd.username": USERNAME, "etcd.password": PASSWORD}
        return settings

    def start(self) -> "Etcd":
        """Starts the members that are down, and returns once all serve."""
        for member in self.members:
            if not member.process:
                member.start()
        self.wait()
        if self.auth and not self.auth_enabled:
            self.call("auth/user/add", {"name": USERNAME, "password": PASSWORD})
            self.call("auth/role/add", {"name": "root"})
            self.call("auth/user/grant", {"user": USERNAME, "role": "root"})
            self.call("auth/enable", {})
            self.auth_enabled = True
        return self

    def wait(self) -> None:
        """Until each running member serves."""
        until(lambda: all([member.serves() for member in self.members if member.running]))

    def kill(self) -> None:
        for member in self.members:
            member.kill()

    def wipe(self) -> None:
        """Starts again with no keys, on the same ports."""
        self.kill()
        for member in self.members:
            shutil.rmtree(member.data)
            member.state = "new"
        self.auth_enabled = False
        self.start()

    def back_up(self) -> None:
        """Stops etcd for a moment to copy its disks, for `restore`."""
        self.kill()
        for member in self.members:
            shutil.copytree(member.data, f"{member.data}.backup")
        self.start()

    def restore(self) -> None:
        self.kill()
        for member in self.members:
            shutil.rmtree(member.data)
            shutil.move(f"{member.data}.backup", member.data)
        self.start()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def call(self, path: str, body: Any) -> Any:
        """Asks the first running member."""
        return next(member for member in self.members if member.running).call(path, body)

    def try_call(self, path: str, body: Any) -> Any:
        try:
            return self.call(path, body)
        except EtcdError:
            return None

    def leader(self) -> Member:
        def find() -> list[Member]:
            try:
                statuses = [(member, member.call("maintenance/status", {}))
                            for member in self.members if member.running]
            except EtcdError:
                return []
            return [member for member, status in statuses
                    if status.get("leader") == status["header"]["member_id"]]
        return until(find)[0]

    def revision(self) -> int:
        return int(self.call("kv/range", {"key": encode("probe")})["header"]["revision"])

    def keys(self, prefix: str) -> dict[str, Any]:
        """The gateway's record of each key that starts with `prefix`."""
        found = self.call("kv/range", prefix_range(prefix)).get("kvs", [])
        return {base64.b64decode(record["key"]).decode(): record for record in found}

    def put(self, key: str, value: str | bytes) -> None:
        self.call("kv/put", {"key": encode(key), "value": encode(value)})

    def compact(self) -> None:
        self.call("kv/compaction", {"revision": self.revision(), "physical": True})
