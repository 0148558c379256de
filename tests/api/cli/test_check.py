"""`trawl check`, on copies of one data folder."""

import shutil
import subprocess

import pytest

from harness import Server, trawl_binary
from harness.server import SANITIZER_REPORT


def check(folder):
    result = subprocess.run([trawl_binary(), "check", folder], capture_output=True, text=True)
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    return result


def damages(folder):
    result = check(folder)
    lines = result.stdout.splitlines()
    found = [(line, lines[at + 1]) for at, line in enumerate(lines) if line.startswith("DAMAGED")]
    assert result.returncode == (1 if found else 0), result.stderr
    return found


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns)
            for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def crashed():
    """The folder of a killed server: a segment with deletions, and later writes in the log."""
    with Server() as server:
        client = server.client
        client.create("books", refresh_interval=-1)
        client.load("books", [{"n": n, "text": f"word{n * 7919}"} for n in range(2000)])
        client.delete("/books/_doc/7")
        client.post("/books/_flush")
        client.load("books", {f"late{n}": {"n": n} for n in range(20)}, refresh=False)
        uuid = client.get("/books/_settings")["books"]["settings"]["index"]["uuid"]
        client.create("points", {"pod": {"type": "keyword", "time_series_dimension": True}},
                      mode="time_series", routing_path=["pod"], number_of_shards=2)
        client.bulk("points", (line for n in range(30) for line in (
            {"index": {}}, {"@timestamp": 1700000000000 + n % 25, "pod": f"p{n % 5}"})))
        in_use = check(server.data)
        server.kill()
        yield server.data, f"indices/{uuid}/0", in_use


@pytest.fixture
def folder(crashed, tmp_path):
    return shutil.copytree(crashed[0], tmp_path / "data")


def last(folder, pattern):
    return sorted(folder.glob(pattern))[-1]


def test_a_folder_in_use_or_of_another_kind_is_refused(crashed, tmp_path):
    assert crashed[2].returncode == 1 and "in use" in crashed[2].stderr
    assert "not a node's data folder" in check(tmp_path).stderr
    assert check(tmp_path / "absent").returncode == 1 and not list(tmp_path.iterdir())


def test_what_a_crash_leaves_is_no_damage_and_stays_untouched(crashed, folder):
    shard = folder / crashed[1]
    for log in (last(shard, "log-*"), last(folder, "meta/journal-*")):
        log.write_bytes(log.read_bytes() + b"\x40\0\0\0half a record")
    (shard / "segment-999").write_bytes(b"half")
    (shard / "notes.txt").touch()
    (folder / "indices" / "other").mkdir()
    before = contents(folder)
    result = check(folder)
    assert result.returncode == 0 and "1999 live documents" in result.stdout
    assert result.stdout.count("cut its last write short") == 2
    assert all(name in result.stdout for name in ("segment-999", "notes.txt", "indices/other"))
    assert contents(folder) == before


@pytest.mark.parametrize("pattern, site", [
    ("{shard}/segment-*", "index [books] shard 0"), ("{shard}/manifest", "index [books] shard 0"),
    ("{shard}/log-*", "index [books] shard 0"), ("meta/journal-*", "the metadata"),
    ("node", "the node's id")])
def test_each_kind_of_file_is_named_when_changed_cut_or_gone(crashed, folder, pattern, site):
    path = last(folder, pattern.format(shard=crashed[1]))
    sound = path.read_bytes()
    places = {at % len(sound) for at in (0, 20, len(sound) // 2, -130, -60, -1)}
    flipped = [sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1:] for at in places]
    for content in (*flipped, sound[:-1], sound[:len(sound) // 2], b""):
        path.write_bytes(content)
        [(line, remedy)] = damages(folder)
        assert site in line and str(path) in line and remedy.strip()
    path.unlink()
    [(line, _)] = damages(folder)
    assert site in line and str(path.parent) in line


def test_all_damage_is_named_at_once(crashed, folder):
    shard = folder / crashed[1]
    files = [last(folder, "meta/journal-*"), shard / "manifest", last(shard, "segment-*")]
    for path in files:
        path.write_bytes(path.read_bytes()[:-3])
    found = damages(folder)
    assert len(found) == 3 and all(str(path) in line for path, (line, _) in zip(files, found))


def test_a_missing_shard_is_named(crashed, folder):
    shutil.rmtree(folder / crashed[1])
    [(line, remedy)] = damages(folder)
    assert "index [books] shard 0" in line and "snapshot" in remedy


def test_a_replica_is_mended_as_advised(start_cluster):
    cluster = start_cluster(2)
    cluster.client.create("books")
    cluster.wait_for_green()
    cluster.client.load("books", [{"n": 1}])
    [node] = cluster.replicas("books", 0)
    node.stop()
    assert damages(node.data) == [] and "member of a cluster" in check(node.data).stdout
    manifest = last(node.data, "indices/*/0/manifest")
    manifest.write_bytes(b"")
    [(_, remedy)] = damages(node.data)
    assert "Another node has a copy" in remedy
    shutil.rmtree(manifest.parent)
    node.start()
    cluster.wait_for_green()
    assert node.client.get("/books/_doc/0", preference="_local")["_source"] == {"n": 1}
