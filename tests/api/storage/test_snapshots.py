"""Repositories, snapshots, restores and policies."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from harness import Server, until
from harness.cluster import Cluster
from harness.s3 import ACCESS_KEY, SECRET_KEY
from harness.secure import SecureServer

NUMBERS = itertools.count()
WAIT = {"wait_for_completion": True}
RENAME = {"rename_pattern": "(.+)", "rename_replacement": "old-$1"}
CRAWL = "1b"  # At this rate nothing finishes, so the test chooses how it ends.


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("repositories")


@pytest.fixture(scope="module")
def single(root):
    with Server(settings={"path.repo": root}) as server:
        yield server


@pytest.fixture(scope="module")
def trio(root):
    with Cluster(settings={"path.repo": root, "slm.minimum_interval": "1ms"}) as cluster:
        yield cluster


@pytest.fixture
def folder(root):
    return root / f"place-{next(NUMBERS)}"


def register(client, folder, name="r", **more):
    client.put(f"/_snapshot/{name}", {"type": "fs", "settings": {"location": str(folder), **more}})


@contextmanager
def lent(client, folder):
    register(client, folder)
    yield client
    client.delete("/_data_stream/*")
    client.delete_all_indices()
    client.delete("/_snapshot/*")


@pytest.fixture
def client(single, folder):
    with lent(single.client, folder) as client:
        yield client


@pytest.fixture
def cluster(trio, folder):
    with lent(trio.client, folder):
        yield trio


def take(client, name, **body):
    return client.put(f"/_snapshot/r/{name}", body, **WAIT)["snapshot"]


def restore(client, name, **body):
    return client.post(f"/_snapshot/r/{name}/_restore", body, **WAIT)["snapshot"]


def refusal(client, status, name, **body):
    return client.error(status, "POST", f"/_snapshot/r/{name}/_restore", body, **WAIT)["reason"]


def states(client):
    return {one["snapshot"]: one["state"] for one in client.get("/_snapshot/r/_all")["snapshots"]}


def documents(client, index):
    hits = client.search(index, {"size": 10000, "version": True})["hits"]["hits"]
    return {hit["_id"]: (hit["_version"], hit["_source"]) for hit in hits}


def blobs(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def noise(count, size=300):
    words = random.Random(count)
    return [{"text": words.randbytes(size).hex(" ", 4), "n": n} for n in range(count)]


def flip(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 1]))


def answers(client):
    reply = client.search("books", {
        "query": {"bool": {"must": {"match": {"text": "sea"}}, "filter": {"range": {"n": {
            "lt": 0}}}}}, "_source": ["n"], "sort": "n", "size": 50,
        "aggs": {"shelves": {"terms": {"field": "shelf"}, "aggs": {"n": {"sum": {"field": "n"}}}}}})
    return reply["hits"], reply["aggregations"]


def snapshot_under_writes_and_restore_elsewhere(cluster, client, kind, settings):
    cluster.client.put("/_snapshot/r", {"type": kind, "settings": settings})
    client.put("/_snapshot/r", {"type": kind, "settings": {**settings, "readonly": True}})
    assert SECRET_KEY not in str(cluster.client.get("/_snapshot"))
    assert len(cluster.client.post("/_snapshot/r/_verify")["nodes"]) == 3
    cluster.client.create("books", {"shelf": {"type": "keyword"}}, number_of_shards=3)
    cluster.client.load("books", {f"old{n}": {"n": -n, "shelf": n % 7, "text": "sea " * (n % 3)}
                                  for n in range(1, 600)})
    cluster.client.bulk("books", [{"delete": {"_id": f"old{n}"}} for n in range(1, 600, 5)],
                        refresh=True)
    expected, acknowledged, done = answers(cluster.client), [], threading.Event()

    def write():
        with cluster[1].connect() as writer:
            while not done.is_set():
                n = len(acknowledged)
                writer.put(f"/books/_doc/{n}", {"n": n, f"field{min(n, 200) // 5}": n})
                acknowledged.append(n)

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            until(lambda: len(acknowledged) > 10)
            before = len(acknowledged)
            assert take(cluster.client, "s")["shards"] == {"total": 3, "failed": 0, "successful": 3}
        finally:
            done.set()
        writing.result()
    status = cluster.client.get("/_snapshot/r/s/_status")["snapshots"][0]
    assert {shard["node"] for shard in status["indices"]["books"]["shards"].values()} == {
        cluster.primary("books", shard).id for shard in range(3)}

    restore(client, "s")
    assert answers(client) == expected
    new = {int(key): source for key, (_, source) in documents(client, "books").items()
           if key.isdigit()}
    assert set(range(before)) <= set(new) <= set(acknowledged)
    for n in (before - 1, max(new)):
        assert str(n) in client.ids("books", {"query": {"term": {f"field{min(n, 200) // 5}": n}}})
    assert "readonly" in client.error(400, "DELETE", "/_snapshot/r/s")["reason"]
    cluster.client.delete("/_snapshot/r/s")
    assert states(client) == {}
    assert cluster.client.post("/_snapshot/r/_cleanup")["results"]["deleted_blobs"] == 0


@pytest.mark.concurrent
def test_a_folder_carries_an_index_to_another_cluster(cluster, client, folder):
    snapshot_under_writes_and_restore_elsewhere(cluster, client, "fs", {"location": str(folder)})


@pytest.mark.plain  # It waits for SeaweedFS; test_snapshot_faults.py runs the same code.
def test_a_bucket_carries_an_index_to_another_cluster(seaweed, cluster, client):
    seaweed.await_uploads()
    seaweed.client.create_bucket("snapshots")
    snapshot_under_writes_and_restore_elsewhere(cluster, client, "s3", {
        "endpoint": seaweed.url, "bucket": "snapshots", "base_path": "/one/two",
        "access_key": ACCESS_KEY, "secret_key": SECRET_KEY})


def test_a_restored_index_is_spread_gets_replicas_and_takes_writes(cluster, client):
    client.create("books", number_of_shards=3, number_of_replicas=0)
    client.load("books", noise(90))
    take(client, "s")
    for _ in range(2):  # The second goes over the closed first.
        restore(cluster.client, "s", index_settings={"number_of_replicas": 2})
        cluster.wait_for_green()
        assert len({cluster.primary("books", shard) for shard in range(3)}) > 1
        assert cluster.client.put("/books/_doc/1", {"n": 1}, refresh=True)["_version"] == 2
        for node in cluster:
            assert node.client.search("books", preference="_local")["hits"]["total"]["value"] == 90
        cluster.client.post("/books/_close")


def test_snapshots_share_segments_until_the_last_is_deleted(client, folder):
    client.create("books", refresh_interval="-1")
    client.load("books", noise(500))
    client.post("/books/_forcemerge", max_num_segments=1)
    take(client, "first", metadata={"by": "me"})
    whole = documents(client, "books")
    client.delete("/books/_doc/7", refresh=True)
    take(client, "second")
    client.put("/_snapshot/r/first/_clone/third", {"indices": "b*"})
    first, second, third = (one["stats"] for one in client.get(
        "/_snapshot/r/first,second,third/_status")["snapshots"])
    assert first["incremental"] == first["total"] == third["total"]
    assert second["incremental"]["size_in_bytes"] < first["total"]["size_in_bytes"] / 20
    assert third["incremental"]["file_count"] == 0
    assert client.get("/_snapshot/r/first")["snapshots"][0]["metadata"] == {"by": "me"}
    assert client.error(400, "PUT", "/_snapshot/r/first")["type"].startswith("snapshot_name")
    page = client.get("/_snapshot/r/*,-first", sort="name", order="desc", size=1)
    assert (page["snapshots"][0]["snapshot"], page["remaining"]) == ("third", 1)
    client.delete("/_snapshot/r/first")
    restore(client, "second", **RENAME)
    assert documents(client, "old-books") == documents(client, "books") != whole
    assert "open index" in refusal(client, 500, "third")
    client.post("/books/_close")
    restore(client, "third")
    assert documents(client, "books") == whole
    assert client.get("/books/_recovery")["books"]["shards"][0]["type"] == "SNAPSHOT"
    (folder / "data/notes.txt").write_text("not ours")
    client.delete("/_snapshot/r/*")
    assert blobs(folder) == {folder / "data/notes.txt"}


def test_streams_aliases_and_global_state_come_back(client):
    definitions = {
        "/_component_template/part": {"template": {"settings": {"number_of_shards": 2}}},
        "/_index_template/events": {"index_patterns": ["*events"], "data_stream": {},
                                    "composed_of": ["part"]},
        "/_ingest/pipeline/tag": {"processors": [{"set": {"field": "a", "value": 1}}]},
        "/_ilm/policy/keep": {"policy": {"phases": {"delete": {
            "min_age": "9d", "actions": {"delete": {}}}}}}}
    for path, body in definitions.items():
        client.put(path, body)
    for n in range(2):
        client.post("/events/_doc", {"@timestamp": n}, refresh=True)
        client.post("/events/_rollover")
    client.put("/books", {"aliases": {"shelf": {}}, "settings": {"refresh_interval": "7s"}})
    name = take(client, "%3Cs-%7Bnow%7Byyyy%7D%7D%3E")["snapshot"]
    assert name[2:].isdigit()
    client.delete("/_data_stream/events")
    client.delete("/books")
    for path in reversed(definitions):
        client.delete(path)
    client.put("/_ingest/pipeline/later", {"processors": []})

    restore(client, name, include_global_state=True)
    for path in definitions:
        client.get(path)
    assert list(client.get("/_ingest/pipeline")) == ["tag"]
    restore(client, name, include_aliases=False, ignore_index_settings="refresh_interval", **RENAME)
    assert list(client.get("/_alias/shelf")) == ["books"]
    assert "refresh_interval" not in client.get("/old-books")["old-books"]["settings"]["index"]
    for stream in ("events", "old-events"):
        client.post(f"/{stream}/_doc", {"@timestamp": 5}, refresh=True)
        assert client.count(stream) == 3
        indices = client.get(f"/_data_stream/{stream}")["data_streams"][0]["indices"]
        assert [one["index_name"].startswith(f".ds-{stream}-") for one in indices] == [True] * 3


def test_damage_in_a_repository_is_named_and_never_restored(single, client, folder):
    client.load("books", noise(50))
    take(client, "s")
    client.delete("/books")
    for path in blobs(folder):
        sound = path.read_bytes()
        middle = len(sound) // 2
        for damaged in (sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1:],
                        sound[:-1], sound + b"\0"):
            path.write_bytes(damaged)
            assert path.name in refusal(client, 500, "s")
        path.write_bytes(sound)
    assert client.get("/_all") == {}
    until(lambda: not list((single.data / "indices").iterdir()))
    restore(client, "s")

    lost = max(blobs(folder), key=lambda path: path.stat().st_size)
    lost.unlink()
    assert lost.name in refusal(client, 500, "s", **RENAME)
    take(client, "again")
    flip(next(folder.glob("snapshots/*.s.snapshot")), 30)
    assert states(client) == {"s": "FAILED", "again": "SUCCESS"}
    client.delete("/_snapshot/r/s")
    restore(client, "again", **RENAME)
    assert documents(client, "old-books") == documents(client, "books")


def test_a_new_snapshot_does_not_share_a_file_that_has_rotted(client, folder):
    client.load("books", noise(200))
    client.post("/books/_forcemerge", max_num_segments=1)
    take(client, "one")
    flip(max(blobs(folder), key=lambda path: path.stat().st_size), 5000)
    take(client, "two")
    restore(client, "two", **RENAME)
    assert documents(client, "old-books") == documents(client, "books")


def anomalies(client):
    reply = client.post("/_snapshot/r/_verify_integrity", verify_blob_contents=True)
    assert reply["results"]["result"] == ("fail" if reply["log"] else "pass")
    return {(one["snapshot"]["snapshot"], one.get("index", {}).get("name")): one["anomaly"]
            for one in reply["log"]}


@pytest.mark.parametrize("find", [anomalies, lambda client: refusal(client, 500, "one", **RENAME)])
def test_a_file_that_was_found_damaged_spoils_no_later_snapshot(client, folder, find):
    client.load("books", noise(200))
    client.post("/books/_forcemerge", max_num_segments=1)
    take(client, "one")
    take(client, "two")
    assert anomalies(client) == {}
    shared = max(blobs(folder), key=lambda path: path.stat().st_size)
    flip(shared, 5000)
    assert shared.name in str(find(client))
    client.post("/_snapshot/r/_cleanup")
    take(client, "three")
    restore(client, "three", **RENAME)
    assert documents(client, "old-books") == documents(client, "books")
    assert set(anomalies(client)) == {("one", "books"), ("two", "books")}

    flip(shared, 5000)
    assert anomalies(client) == {}
    client.put("/_snapshot/r/one/_clone/mended", {"indices": "books"})
    flip(next(folder.glob("snapshots/*.two.snapshot")), 30)
    assert set(anomalies(client)) == {("two", None)}


def outcome(client, accepted):
    return client.get(f"/_tasks/{accepted['task']}", **WAIT)


def test_a_restore_in_the_background_keeps_its_outcome(client, folder):
    client.load("books", noise(50))
    take(client, "s")
    done = outcome(client, client.post("/_snapshot/r/s/_restore", RENAME))
    assert done["response"]["snapshot"]["indices"] == ["old-books"]
    lost = max(blobs(folder), key=lambda path: path.stat().st_size)
    lost.unlink()
    client.post("/books/_close")
    failed = outcome(client, client.post("/_snapshot/r/s/_restore"))
    assert lost.name in failed["error"]["reason"]
    client.post("/books/_open")
    assert client.count("books") == 50
    client.delete("/.tasks")


def test_a_restore_past_the_shard_limit_is_refused_before_it_starts(client):
    client.create("books", number_of_shards=2)
    take(client, "s")
    client.put("/_cluster/settings", {"persistent": {"cluster.max_shards_per_node": 3}})
    try:
        assert "maximum" in client.error(400, "POST", "/_snapshot/r/s/_restore", RENAME)["reason"]
    finally:
        client.put("/_cluster/settings", {"persistent": {"cluster.max_shards_per_node": None}})


@pytest.mark.parametrize("indices, state", [("*", "SUCCESS"), ("books,expired", "FAILED")])
def test_an_index_that_is_deleted_meanwhile_is_left_out_unless_named(client, indices, state):
    client.load("books", noise(3))
    client.put("/expired", {"settings": {"routing.allocation.require._name": "nowhere"}},
               wait_for_active_shards=0)
    client.put("/_snapshot/r/s", {"indices": indices})
    client.delete("/expired")
    until(lambda: states(client) != {"s": "IN_PROGRESS"})
    assert states(client) == {"s": state}
    if state == "SUCCESS":
        assert restore(client, "s", **RENAME)["indices"] == ["old-books"]


def test_a_damaged_segment_is_not_copied(single, client):
    client.load("sound", noise(5))
    client.load("books", noise(300))
    client.post("/books/_forcemerge", max_num_segments=1)
    client.post("/books/_flush")
    documents(client, "books")  # So its pages have passed once.
    uuid = client.get("/books")["books"]["settings"]["index"]["uuid"]
    segment = max((single.data / "indices" / uuid).rglob("segment-*"),
                  key=lambda path: path.stat().st_size)
    flip(segment, 5000)
    assert segment.name in client.error(500, "PUT", "/_snapshot/r/strict", **WAIT)["reason"]
    assert [one["index"] for one in take(client, "lax", partial=True)["failures"]] == ["books"]
    assert states(client) == {"strict": "FAILED", "lax": "PARTIAL"}
    assert "has failed" in refusal(client, 400, "strict", **RENAME)
    assert "wasn't fully" in refusal(client, 500, "lax", **RENAME)
    assert restore(client, "lax", partial=True, **RENAME)["shards"]["failed"] == 1
    assert (client.count("old-sound"), client.count("old-books")) == (5, 0)


def test_any_node_sees_and_stops_what_is_under_way(cluster, folder):
    first, second = cluster[0].client, cluster[1].client
    first.create("books", number_of_shards=3)
    first.load("books", noise(30))
    take(first, "kept")
    kept = blobs(folder)
    first.load("books", noise(31))
    register(first, folder, max_snapshot_bytes_per_sec=CRAWL, max_restore_bytes_per_sec=CRAWL)
    assert first.put("/_snapshot/r/slow") == {"accepted": True}
    until(lambda: second.get("/_snapshot/_status")["snapshots"][0]["shards_stats"]["started"] == 3)
    assert states(second) == {"kept": "SUCCESS", "slow": "IN_PROGRESS"}
    assert "in-progress" in second.error(400, "PUT", "/_snapshot/r/slow")["reason"]
    assert "currently used" in second.error(400, "DELETE", "/_snapshot/r")["reason"]
    second.delete("/_snapshot/r/slow")
    assert states(first) == {"kept": "SUCCESS"}
    until(lambda: blobs(folder) == kept)

    def index_folders():
        return {path.name for node in cluster for path in (node.data / "indices").iterdir()}

    accepted = first.post("/_snapshot/r/kept/_restore", RENAME)
    until(lambda: len(index_folders()) == 2)
    second.error(503, "DELETE", "/_snapshot/r/kept")
    second.error(404, "GET", "/old-books")
    second.post("/_tasks/_cancel", actions="*snapshot/restore")
    assert "cancelled" in outcome(second, accepted)["error"]["reason"]
    first.delete("/.tasks")
    until(lambda: len(index_folders()) == 1)
    second.delete("/_snapshot/r/kept")


def test_a_restore_stops_short_of_filling_a_disk(start_cluster, root, folder):
    cluster = start_cluster(nodes=1, settings={"path.repo": root})
    client = cluster.client
    register(client, folder)
    client.load("books", noise(3))
    take(client, "s")
    # The first node goes by its own watermarks, and so takes this disk to have room.
    full = cluster.add({f"cluster.routing.allocation.disk.watermark.{mark}": "900tb"
                        for mark in ("low", "high")})
    assert "high watermark" in refusal(
        client, 500, "s", index_settings={"routing.allocation.require._id": full.id}, **RENAME)


def test_a_killed_restore_leaves_nothing(start_server, root, folder):
    server = start_server(settings={"path.repo": root})
    client = server.client
    register(client, folder, max_restore_bytes_per_sec=CRAWL)
    client.load("books", noise(30))
    take(client, "s")
    client.post("/books/_close")
    client.post("/_snapshot/r/s/_restore")
    until(lambda: list(server.data.glob("indices/*/unfinished")))
    server.kill()
    server.start()
    assert len(list(server.data.glob("indices/*"))) == 1
    client.post("/books/_open")
    assert client.count("books") == 30
    register(client, folder)
    assert restore(client, "s", **RENAME)["indices"] == ["old-books"]


def test_a_snapshot_follows_a_primary_to_another_node(cluster, folder):
    cluster.client.create("books", number_of_replicas=2)
    cluster.client.load("books", noise(30))
    cluster.wait_for_green()
    old = cluster.primary("books")
    client = cluster.others(old)[0].client
    register(client, folder, max_snapshot_bytes_per_sec="60kb")
    client.put("/_snapshot/r/s")
    until(lambda: client.get("/_snapshot/r/s/_status")["snapshots"][0]["shards_stats"][
        "initializing"] == 0)
    old.restart()
    until(lambda: states(client) != {"s": "IN_PROGRESS"})
    cluster.wait_for_green()
    restore(client, "s", **RENAME)
    assert documents(client, "old-books") == documents(client, "books")


def test_a_policy_runs_once_for_each_due_time_and_keeps_what_it_should(cluster):
    client = cluster.client
    take(client, "by-hand")
    policy = {"name": "<auto-{now/d}>", "repository": "r", "schedule": "250ms"}
    client.put("/_slm/policy/p", policy)

    def stored():
        return client.get("/_slm/policy/p")["p"]

    def taken():
        return client.get("/_snapshot/r/*", slm_policy_filter="p")["snapshots"]

    until(lambda: stored()["stats"]["snapshots_taken"] >= 3)
    origin = stored()["modified_date_millis"]
    client.put("/_slm/policy/p", {**policy, "schedule": "0 0 0 1 1 ? 2199"})
    until(lambda: stored()["stats"]["snapshots_taken"] == len(taken()))
    runs = taken()
    for count, run in enumerate(runs, 1):
        assert run["start_time_in_millis"] >= origin + 250 * count

    client.post("/_slm/stop")
    assert cluster[2].client.get("/_slm/status") == {"operation_mode": "STOPPED"}
    client.put("/_slm/policy/p", {**policy, "retention": {"max_count": 2}})
    client.post("/_slm/_execute_retention")
    until(lambda: len(taken()) == 2)
    client.put("/_slm/policy/p", {**policy, "retention": {"expire_after": "1ms"}})
    latest = client.post("/_slm/policy/p/_execute")["snapshot_name"]
    until(lambda: states(client) == {"by-hand": "SUCCESS", latest: "SUCCESS"})
    assert stored()["last_success"]["snapshot_name"] == latest
    client.delete("/_slm/policy/p")
    client.post("/_slm/start")


def test_a_key_that_may_only_take_snapshots_saves_every_index(root, folder):
    with SecureServer(settings={"path.repo": root}) as server:
        register(server.client, folder)
        server.client.load("books", noise(3))
        with server.as_key({"saver": {"cluster": ["create_snapshot"]}}) as saver:
            assert take(saver, "s")["indices"] == ["books"]
            assert states(saver) == {"s": "SUCCESS"}
            refusal(saver, 403, "s", **RENAME)
            saver.error(403, "DELETE", "/_snapshot/r/s")
        restore(server.client, "s", **RENAME)
        assert server.client.count("old-books") == 3


def test_bad_requests_are_refused_by_name(single, client, root, tmp_path):
    (root / "link").symlink_to(tmp_path)
    policy = {"name": "n", "repository": "r", "schedule": "0 0 1 * * ?"}
    take(client, "s", include_global_state=False)
    for path, body, named in [
        *(("/_snapshot/x", {"type": "fs", "settings": {"location": place}}, named)
          for place, named in [(str(tmp_path / "a"), "path.repo"), ("link/a", "path.repo"),
                               ("a/../../b", ".."), (str(single.data), "data folder")]),
        ("/_snapshot/x", {"type": "azure"}, "azure"),
        ("/_snapshot/x", {"type": "fs", "settings": {"chunk_size": "1gb"}}, "chunk_size"),
        ("/_snapshot/r/Upper", {}, "lower case"),
        ("/_snapshot/r/a%2Fb", {}, "lower case"),
        ("/_snapshot/r/t", {"feature_states": ["security"]}, "security"),
        ("/_snapshot/r/t", {"metadata": {"a": "b" * 2000}}, "metadata"),
        ("/_slm/policy/p", {**policy, "schedule": "0 * * * * ?"}, "too frequent"),
        ("/_slm/policy/p", {**policy, "repository": "none"}, "none"),
        ("/_slm/policy/p", {**policy, "retention": {"min_count": 3, "max_count": 2}}, "min_count"),
    ]:
        assert named in client.error(400, "PUT", path, body)["reason"]
    assert not list(tmp_path.iterdir())
    assert "global state" in refusal(client, 400, "s", include_global_state=True)
    assert "absent" in refusal(client, 404, "s", indices="absent")
    assert "missing" in refusal(client, 404, "t")
