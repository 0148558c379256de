"""What a newer version has stored is refused as such, and left as it is."""

import base64
import ctypes
import json
import struct

import pytest

from harness import ServerError
from harness.waiting import until

NEWER = "has format 2, and this version of Trawl reads up to 1"
FIRST_RECORD = 40  # Of a log.


def checksum(data, seed=0):
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    xxh3.restype = ctypes.c_uint64
    return struct.pack("<Q", xxh3(bytes(data), ctypes.c_size_t(len(data)), ctypes.c_uint64(seed)))


def raise_format(path, at=4, has_checksum=True):
    data = bytearray(path.read_bytes())
    assert data[at] == 1
    data[at] = 2
    if has_checksum:
        data[-8:] = checksum(data[:-8])
    path.write_bytes(data)


def raise_journal(path):
    data = bytearray(path.read_bytes())
    size, = struct.unpack_from("<I", data, FIRST_RECORD)
    payload = FIRST_RECORD + 12
    data[payload] = 2
    data[payload - 8:payload] = checksum(data[payload:payload + size], seed=1)
    path.write_bytes(data)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def node(start_server, tmp_path):
    server = start_server(settings={"path.repo": tmp_path})
    server.client.load("books", {"1": {"title": "The sea"}})
    server.client.post("/_flush")
    return server


def assert_check_refuses(trawl, node):
    checked = trawl("check", node.data)
    assert checked.returncode == 1 and NEWER in checked.stdout
    assert "Change nothing" in checked.stdout and "delete" not in checked.stdout


@pytest.mark.parametrize("name", ["manifest", "segment-*", "log-*"])
def test_a_shard_is_not_opened(node, trawl, name):
    node.stop()
    for path in node.data.glob(f"indices/*/0/{name}"):
        raise_format(path, has_checksum=name == "manifest")
    before = contents(node.data / "indices")
    assert_check_refuses(trawl, node)
    node.start()
    until(lambda: NEWER in node.log)
    node.client.error(503, "GET", "/books/_search")
    node.stop()
    assert contents(node.data / "indices") == before


@pytest.mark.parametrize("name, change", [
    ("meta/journal-1", raise_journal), ("security/keys", lambda path: raise_format(path, at=0))])
def test_a_node_does_not_start(node, trawl, name, change):
    node.client.post("/_connector/_secret", {"value": "makes the key file"})
    node.stop()
    change(node.data / name)
    before = contents(node.data)
    assert_check_refuses(trawl, node)
    with pytest.raises(ServerError, match=NEWER):
        node.start()
    assert contents(node.data) == before


def test_a_shared_repository_keeps_a_newer_clusters_files(node, tmp_path):
    client = node.client
    client.put("/_snapshot/shared", {"type": "fs", "settings": {"location": "shared"}})
    client.put("/_snapshot/shared/newer", wait_for_completion=True)
    summary, = tmp_path.glob("shared/snapshots/*.snapshot")
    for path in (summary, *tmp_path.glob("shared/data/*.contents.blob")):
        raise_format(path)
    assert NEWER in client.get("/_snapshot/shared/newer")["snapshots"][0]["reason"]
    assert NEWER in client.error(500, "POST", "/_snapshot/shared/newer/_restore")["reason"]
    taken = client.put("/_snapshot/shared/own", wait_for_completion=True)
    assert taken["snapshot"]["state"] == "SUCCESS"

    # As a finished snapshot, and then as the claim of one that is under way.
    for name in (summary.name, summary.name.split(".")[0] + ".claim"):
        summary = summary.rename(summary.with_name(name))
        before = contents(tmp_path / "shared")
        assert NEWER in client.error(500, "POST", "/_snapshot/shared/_cleanup")["reason"]
        assert contents(tmp_path / "shared") == before


def test_etcd_halts_a_running_node_and_refuses_a_starting_one(start_cluster):
    cluster = start_cluster(nodes=1)
    key = "/trawl/trawl/control/epoch"
    epoch = json.loads(base64.b64decode(cluster.etcd.keys(key)[key]["value"]))
    assert epoch["format"] == 1
    cluster.etcd.put(key, json.dumps({"format": 2}))
    node = cluster[0]
    until(lambda: NEWER in node.log)
    assert NEWER in node.client.error(503, "PUT", "/books")["reason"]
    node.stop()
    with pytest.raises(ServerError, match=f"(?s)did not start.*{NEWER}.*{NEWER}"):
        node.start()
