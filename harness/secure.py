"""Servers and clusters on loopback that have a login, and clients for their users and keys."""

import shutil
import ssl
import subprocess
import tempfile
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from harness.client import Client
from harness.cluster import Cluster, Node
from harness.etcd import Etcd
from harness.server import Server, trawl_binary

PASSWORD = "test-password"  # Of every user, unless a test says otherwise.
KEY_NUMBERS = count()


def basic(name: str, password: str = PASSWORD) -> str:
    return "Basic " + b64encode(f"{name}:{password}".encode()).decode()


def make_transport_files(folder: Path) -> Path:
    subprocess.run([trawl_binary(), "certificates", folder], check=True, capture_output=True)
    return folder


@cache
def trusting(authority: str) -> ssl.SSLContext:
    context = ssl.create_default_context(cadata=authority)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context


class SecureServer(Server):
    """`client` and `connect` are the administrator's. It has TLS only with `tls=True`.

    With the setting `transport.port` it gets a `transport.ssl.directory` too, unless it has one.
    """

    def __init__(self, *args: Any, tls: bool = False, **options: Any) -> None:
        super().__init__(*args, **options)
        self.settings.setdefault("xpack.security.enabled", True)
        if tls:
            self.settings["xpack.security.http.ssl.enabled"] = True
        if "transport.port" in self.settings and "transport.ssl.directory" not in self.settings:
            self.settings["transport.ssl.directory"] = make_transport_files(self._folder / "certs")
        self.env.setdefault("ELASTIC_PASSWORD", PASSWORD)
        self.client.authorization = basic("elastic")
        self._lent: list[Client] = []

    @property
    def authority(self) -> Path:
        return self.data / "security/http_ca.crt"

    def start(self) -> "SecureServer":
        super().start()
        if self.scheme == "https" and self.authority.exists():
            self.client.tls = trusting(self.authority.read_text())
        return self

    def close(self) -> None:
        for client in self._lent:
            client.close()
        super().close()

    def connect_with(self, authorization: str | None) -> Client:
        """A client that sends this header. It is closed with the server."""
        client = self.connect()
        client.authorization = authorization
        self._lent.append(client)
        return client

    def as_user(self, name: str, *roles: Mapping[str, Any] | str, **profile: Any) -> Client:
        """Makes or replaces a user. Each role is a descriptor, or the name of one that exists.

        A new user costs two password hashes, and one that is replaced costs none.
        """
        names = [role if isinstance(role, str) else f"{name}-{number}"
                 for number, role in enumerate(roles)]
        for role_name, role in zip(names, roles):
            if not isinstance(role, str):
                self.client.put(f"/_security/role/{role_name}", role)
        if self.client.request("GET", f"/_security/user/{name}").status == 404:
            profile.setdefault("password", PASSWORD)
        self.client.put(f"/_security/user/{name}", {"roles": names, **profile})
        return self.connect_with(basic(name, profile.get("password", PASSWORD)))

    def as_key(self, role_descriptors: Mapping[str, Any] | None = None, *,
               owner: Client | None = None, **fields: Any) -> Client:
        """Makes an API key, by default the administrator's. That is far cheaper than a user."""
        key = (owner or self.client).post("/_security/api_key", {
            "name": f"key{next(KEY_NUMBERS)}", "role_descriptors": role_descriptors or {},
            **fields})
        return self.connect_with(f"ApiKey {key['encoded']}")


class SecureNode(SecureServer, Node):
    pass


class SecureCluster(Cluster):
    """Its nodes are SecureServers. `transport_files` is the folder of `trawl certificates`."""

    node_type = SecureNode

    def __init__(self, nodes: int = 3, *, etcd: int | Etcd = 1,
                 settings: Mapping[str, object] | None = None) -> None:
        super().__init__(nodes, etcd=etcd, settings=settings)
        folder = Path(tempfile.mkdtemp(prefix="trawl-"))
        self._closing.callback(shutil.rmtree, folder)
        self.transport_files = make_transport_files(folder)
        self.settings.setdefault("transport.ssl.directory", folder)

    @property
    def entry(self) -> SecureNode:
        """The first running node."""
        node = self.running[0]
        assert isinstance(node, SecureNode)
        return node

    def as_user(self, name: str, *roles: Mapping[str, Any] | str, **profile: Any) -> Client:
        return self.entry.as_user(name, *roles, **profile)

    def as_key(self, role_descriptors: Mapping[str, Any] | None = None, **fields: Any) -> Client:
        return self.entry.as_key(role_descriptors, **fields)
