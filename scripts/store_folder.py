"""Writes tests/data/VERSION, a data folder and a snapshot repository, with build/trawl."""

import argparse
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.client import Client
from harness.connectors import Connector
from harness.server import ROOT, trawl_binary
from harness.stored.indices import INDICES, write
from harness.stored.metadata import DATABASE, DEFINITIONS, stored_server


def add_segments(client: Client) -> None:
    for name, index in INDICES.items():
        client.create(name, index.properties, refresh_interval=-1, **index.settings)
        for number, batch in enumerate(index.flushed):
            write(client, name, batch)
            client.post(f"/{name}/_refresh")
            if number == 0:  # A large bulk fills several buffers.
                client.post(f"/{name}/_forcemerge", max_num_segments=1)
            client.post(f"/{name}/_flush")
    segments = client.get("/_cat/segments/rows", format="json")
    assert len(segments) > 1 and any(int(segment["docs.deleted"]) for segment in segments)


def add_metadata(client: Client) -> None:
    client.post("/_slm/stop")
    for path, body in DEFINITIONS.items():
        client.put(path, body)
    for day in (1, 2):
        client.post("/events/_doc", {"@timestamp": f"2020-01-0{day}", "message": f"day {day}"})
        client.post("/events/_rollover" if day == 1 else "/events/_refresh")
    for name in ("flushed", "logged"):  # Where its marks are.
        assert Connector(client, name, "sqlite", {"path": DATABASE}).sync()["status"] == "completed"
    client.post("/flushed/_flush")
    client.load("closed", {"1": {"title": "Asleep"}})
    client.post("/closed/_close")
    client.put("/deleted")
    client.delete("/deleted")


def fill(folder: Path) -> None:
    with stored_server(folder) as server:
        client = server.client
        add_segments(client)
        add_metadata(client)
        key = client.post("/_security/api_key", {"name": "kept", "role_descriptors": {
            "own": {"indices": [{"names": ["sorted"], "privileges": ["read"]}]}}})
        (folder / "api_key").write_text(key["encoded"])
        client.put("/_snapshot/saved/first", wait_for_completion=True)
        for name, index in INDICES.items():
            write(client, name, index.logged)
        server.kill()
    shutil.rmtree(folder / "source")
    (folder / "node/meta/ballast").unlink()  # Only zeros, which a start lays again.


def check_is_portable(folder: Path) -> None:
    host = socket.gethostname()
    # A shorter name would turn up by chance.
    local = [str(folder), str(ROOT)] + [host] * (len(host) >= 6)
    for path in folder.rglob("*"):
        if path.is_file() and (found := [s for s in local if s.encode() in path.read_bytes()]):
            sys.exit(f"{path.relative_to(folder)} holds {found[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true",
                        help="write it anew; only for a version that is not yet released")
    replaces = parser.parse_args().replace
    version = subprocess.check_output([trawl_binary(), "--version"], text=True).split()[-1]
    target = ROOT / "tests/data" / version
    if target.exists() and not replaces:
        sys.exit(f"{target} exists. The folder of a released version is never rewritten.")
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch))
        check_is_portable(Path(scratch))
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(scratch, target)
    size = sum(path.stat().st_size for path in target.rglob("*") if path.is_file())
    print(f"Wrote {target}: {size // 1024} KB")


if __name__ == "__main__":
    main()
