"""Naming remote clusters to the one that searches them."""

from harness.client import Client
from harness.faults.network import ENVELOPE, read_envelope
from harness.waiting import until

HEARTBEATS = ("ping", "remote/greet")


def is_background(request: bytes) -> bool:
    """Whether these bytes begin a call of Trawl's that no search waits for."""
    head = request[:1024]
    return bool(ENVELOPE.search(head)) and read_envelope(head)[1] in HEARTBEATS


def configure(client: Client, alias: str, **settings: object) -> None:
    client.put("/_cluster/settings", {"persistent": {
        f"cluster.remote.{alias}.{name}": value for name, value in settings.items()}})


def add_remote(client: Client, alias: str, port: int, sniff: bool = False,
               skip_unavailable: bool = False) -> None:
    """Not skippable unless asked, so that no failure passes for an answer."""
    address = f"127.0.0.1:{port}"
    way: dict[str, object] = ({"seeds": [address]} if sniff
                              else {"mode": "proxy", "proxy_address": address})
    configure(client, alias, skip_unavailable=skip_unavailable, **way)
    until(lambda: bool(client.get("/_remote/info")[alias]["connected"]))


def remove_remote(client: Client, alias: str) -> None:
    configure(client, alias, **{"*": None})
