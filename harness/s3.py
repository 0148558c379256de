"""A private SeaweedFS on free loopback ports, and a signing client for it.

For its first 15 to 20 seconds SeaweedFS holds up uploads over S3, and fails those that overlap.
`Seaweed.store` needs no such wait, and `await_uploads` sits it out.
"""

import hashlib
import hmac
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from harness import conda
from harness.cache import cache_folder
from harness.client import Client, HttpError, with_params
from harness.connection import Connection, Response, encode_request
from harness.etcd import free_port
from harness.service import Service
from harness.waiting import until

VERSION = "4.18"
ACCESS_KEY, SECRET_KEY, REGION = "trawl-test-key", "trawl/test+secret:1", "us-east-1"
OWNER, USER = "keeper", "arn:aws:iam::111122223333:user/"


class SeaweedError(Exception):
    pass


def weed_binary() -> Path:
    """From the conda environment $TRAWL_SEAWEEDFS, the PATH, or else conda-forge."""
    prefix = os.environ.get("TRAWL_SEAWEEDFS")
    if not prefix and (found := shutil.which("weed")):
        return Path(found)
    return conda.install(Path(prefix or cache_folder() / f"seaweedfs-{VERSION}"),
                         f"seaweedfs={VERSION}", "weed")


def object_id(bucket: str, key: str) -> str:
    """The id of an object's document."""
    return hashlib.md5(f"{bucket}/{key}".encode()).hexdigest()


def reading(bucket: str, pattern: str, *users: str, effect: str = "Allow") -> dict[str, Any]:
    """A statement of a policy, in the form that SeaweedFS takes. Without users it is about all."""
    return {"Effect": effect, "Principal": [USER + user for user in users] or "*",
            "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::{bucket}/{pattern}"}


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def authorization(method: str, path: str, query: str, headers: Mapping[str, str],
                  secret: str = SECRET_KEY, region: str = REGION) -> str:
    """Signature version 4 over `headers`, whose names are in lower case."""
    moment, names = headers["x-amz-date"], ";".join(sorted(headers))
    scope = f"{moment[:8]}/{region}/s3/aws4_request"
    request = [method, path, query, *(f"{name}:{headers[name]}" for name in sorted(headers)), "",
               names, headers["x-amz-content-sha256"]]
    statement = ["AWS4-HMAC-SHA256", moment, scope, sha256("\n".join(request).encode())]
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), "\n".join(statement)]:
        key = hmac.digest(key, part.encode(), "sha256")
    return (f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope}, SignedHeaders={names}, "
            f"Signature={key.hex()}")


class S3Client(Connection):
    def request(self, method: str, bucket: str, key: str = "", body: bytes = b"", query: str = "",
                headers: Mapping[str, str] | None = None) -> Response:
        """`query` is escaped and sorted, with `=` after every name."""
        path = quote(f"/{bucket}/{key}" if key else f"/{bucket}")
        signed = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": sha256(body),
                  "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), **(headers or {})}
        self.close()  # The server drops idle connections.
        return self.exchange(encode_request(method, f"{path}?{query}" if query else path, body, {
            "content-type": None, **signed,
            "authorization": authorization(method, path, query, signed)}))

    def call(self, method: str, bucket: str, key: str = "", body: bytes = b"", query: str = "",
             headers: Mapping[str, str] | None = None) -> Response:
        response = self.request(method, bucket, key, body, query, headers)
        if response.status // 100 != 2:
            raise HttpError(f"{method} {bucket}/{key}?{query}", response)
        return response

    def create_bucket(self, bucket: str) -> None:
        self.call("PUT", bucket)

    def put(self, bucket: str, key: str, content: str | bytes) -> None:
        self.call("PUT", bucket, key, content.encode() if isinstance(content, str) else content)

    def delete(self, bucket: str, key: str) -> None:
        self.call("DELETE", bucket, key)

    def set_policy(self, bucket: str, *statements: Any) -> None:
        policy = {"Version": "2012-10-17", "Statement": statements}
        self.call("PUT", bucket, body=json.dumps(policy).encode(), query="policy=")


class Seaweed(Service):
    """Refuses a request that is not signed with the keys above."""

    def __init__(self) -> None:
        self._binary = weed_binary()
        self._folder = Path(tempfile.mkdtemp(prefix="seaweed-"))
        self._ports: list[int] = []
        self._processes: list[subprocess.Popen[bytes]] = []
        self.port = self._new_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = S3Client(self.port)
        self._filer_port = self._new_port()

    def values(self, *buckets: str, **more: Any) -> dict[str, Any]:
        """The configuration of a connector that reads these buckets."""
        return {"endpoint": self.url, "buckets": list(buckets), "aws_access_key_id": ACCESS_KEY,
                "aws_secret_access_key": SECRET_KEY, **more}

    def await_uploads(self) -> None:
        self.client.create_bucket("warm-up")
        for key in ("first", "second"):  # The very first is let through.
            self.client.put("warm-up", key, key)
        self.client.call("DELETE", "warm-up")

    def store(self, bucket: str, key: str, content: str | bytes) -> None:
        """Writes an object of under a megabyte straight to the store's file system."""
        with Client(self._filer_port) as filer:  # It drops idle connections.
            reply = filer.request("PUT", quote(f"/buckets/{bucket}/{key}"), content,
                                  headers={"content-type": "application/octet-stream"})
        if reply.status != 201:
            raise HttpError(f"storing {key}", reply)

    def rename(self, bucket: str, key: str, new_key: str) -> None:
        """Unlike any call of S3, it keeps the object's time."""
        with Client(self._filer_port) as filer:
            reply = filer.request("POST", with_params(quote(f"/buckets/{bucket}/{new_key}"),
                                                      {"mv.from": f"/buckets/{bucket}/{key}"}))
        if reply.status != 204:
            raise HttpError(f"renaming {key}", reply)

    def close(self) -> None:
        self.client.close()
        for process in self._processes:
            process.kill()
            process.wait()
        shutil.rmtree(self._folder)

    def _new_port(self) -> int:
        while (port := free_port()) in self._ports:
            pass
        self._ports.append(port)
        return port

    def _launch(self, part: str, port: int, flags: Mapping[str, object]) -> tuple[int, int]:
        """Returns its two ports."""
        ports = port, self._new_port()
        flags = {"ip.bind": "127.0.0.1", "port": port, "port.grpc": ports[1], **flags}
        # It would take keys, settings and a proxy from the environment and the home folder.
        env = {"HOME": str(self._folder), "TMPDIR": str(self._folder),
               "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
        with (self._folder / "log").open("ab") as log:
            self._processes.append(subprocess.Popen(
                [self._binary, part, *(f"-{name}={value}" for name, value in flags.items())],
                cwd=self._folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        return ports

    def _await(self, port: int, path: str, text: bytes = b"") -> None:
        def answers() -> bool:
            if any(process.poll() is not None for process in self._processes):
                raise SeaweedError((self._folder / "log").read_text(errors="replace")[-4000:])
            with suppress(OSError), Client(port) as client:
                reply = client.request("GET", path)
                return reply.status == 200 and text in reply.body
            return False

        until(answers)

    def start(self) -> None:
        """`weed server` sleeps for seconds between its parts, so each is started by itself."""
        (self._folder / "s3.json").write_text(json.dumps({
            "accounts": [{"id": OWNER, "displayName": OWNER.title()}],
            "identities": [{
                "name": OWNER, "account": {"id": OWNER}, "actions": ["Admin"],
                "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]}]}))
        master = self._launch("master", self._new_port(), {
            "ip": "127.0.0.1", "mdir": ".", "peers": "none", "telemetry": "false"})
        self._await(master[0], "/cluster/status", b'"IsLeader":true')
        member = {"ip": "127.0.0.1", "master": "127.0.0.1:%d.%d" % master}
        self._launch("volume", self._new_port(),
                     {**member, "dir": ".", "max": 1000, "minFreeSpace": 0})
        filer = self._launch("filer", self._filer_port, {
            **member, "defaultStoreDir": ".", "localSocket": "filer.sock",
            "saveToFilerLimit": 1 << 20})
        self._await(filer[0], "/healthz")
        self._launch("s3", self.port, {
            "filer": "127.0.0.1:%d.%d" % filer, "config": "s3.json", "localSocket": "s3.sock",
            "iam": "false", "port.iceberg": 0})
        self._await(master[0], "/dir/status", b'"Url"')
        self._await(self.port, "/healthz")
