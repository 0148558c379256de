"""Failover and recovery, each in the plainest setting that shows it."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from harness import until
from harness.faults.checker import check_copies
from harness.faults.copies import read_copies
from harness.faults.disk import HangingDisk
from harness.faults.load import Load
from harness.faults.network import WiredCluster
from harness.faults.trial import QUICK_LEASE, check_load

pytestmark = pytest.mark.concurrent


@pytest.fixture
def wired():
    with WiredCluster(settings=QUICK_LEASE) as cluster:
        yield cluster


def create(cluster, replicas=1, **settings):
    """Returns the nodes of the primary and of a replica."""
    cluster.client.create("books", {"text": {"type": "keyword"}}, number_of_replicas=replicas,
                          **settings)
    cluster.wait_for_green()
    return cluster.primary("books"), cluster.replicas("books")[0]


def books(first, count):
    return {str(n): {"text": random.Random(n).randbytes(200).hex()}
            for n in range(first, first + count)}


def ids_on_every_copy(cluster):
    copies = read_copies(cluster, ["books"])
    assert len(copies) > 1 and not list(check_copies(copies))
    return {name for name, _ in copies[0].documents}


def files_copied_to(cluster, node):
    """For each of its copies that a primary has brought up to date."""
    shards = cluster.client.get("/books/_recovery")["books"]["shards"]
    return [shard["index"]["files"]["recovered"] for shard in shards
            if shard["target"]["name"] == node.name and shard["type"] == "PEER"]


def test_a_replica_takes_over_and_searches_never_fail(start_cluster):
    cluster = start_cluster(settings=QUICK_LEASE)
    primary, replica = create(cluster)
    [bystander] = cluster.others(primary, replica)
    cluster.client.load("books", books(0, 100))
    term = cluster.client.get("/books/_doc/0")["_primary_term"]
    primary.kill()
    with ThreadPoolExecutor(1) as pool, bystander.connect() as writer:
        write = pool.submit(writer.put, "/books/_doc/0", {"text": "after"})
        while True:
            for node in (bystander, replica):
                reply = node.client.search("books")
                assert (reply["_shards"]["failed"], reply["hits"]["total"]["value"]) == (0, 100)
            if write.done():
                break
            time.sleep(0.02)
    assert write.result()["_primary_term"] > term and write.result()["_version"] == 2
    assert cluster.primary("books") is replica
    primary.start()
    assert ids_on_every_copy(cluster) == set(books(0, 100))


def test_a_rolling_restart_under_load_loses_nothing_and_copies_no_files(start_cluster):
    cluster = start_cluster()
    create(cluster, number_of_shards=3, **{"translog.flush_threshold_size": "8kb"})
    with Load(cluster, ["books"], timeouts=[60]) as load:
        for node in cluster:
            load.wait_for_writes(30)
            cluster.client.post("/books/_flush")
            node.stop()
            load.wait_for_writes(30)
            cluster.client.post("/books/_flush")
            node.start()
            cluster.wait_for_green()
            assert set(files_copied_to(cluster, node)) == {0}
    assert not check_load(load)
    assert "sends its files" not in cluster.logs(10**6)


def test_a_copy_that_the_log_no_longer_reaches_gets_segments_at_the_set_rate(start_cluster):
    cluster = start_cluster(2)
    primary, replica = create(cluster, **{"translog.retention.size": "1kb"})
    cluster.client.load("books", books(0, 10))
    replica.stop()
    for first in (10, 1010, 2010):
        cluster.client.load("books", books(first, 1000))
        cluster.client.post("/books/_flush")

    def set_rate(rate):
        primary.client.put("/_cluster/settings",
                           {"persistent": {"indices.recovery.max_bytes_per_sec": rate}})

    set_rate("1b")
    replica.start()
    until(lambda: "sends its files" in primary.log)
    time.sleep(0.5)
    primary.client.load("books", books(3010, 10))
    assert cluster.replicas("books") == []
    set_rate("0")
    assert ids_on_every_copy(cluster) == set(books(0, 3020))
    assert files_copied_to(cluster, replica)[0] > 0


def test_a_deposed_primary_undoes_what_it_could_not_acknowledge(wired):
    primary, replica = create(wired)
    primary.client.load("books", {"kept": {"text": "old"}})
    with ThreadPoolExecutor(1) as pool, primary.connect() as writer:
        with wired.network.cut(wired.all_links(primary), "reset"):
            lines = [{"index": {"_id": "undone"}}, {"text": "lost"}, {"delete": {"_id": "kept"}}]
            reply = writer.bulk("books", lines, timeout="1s")
            assert [item[kind]["status"] for item in reply["items"] for kind in item] == [503, 503]
            replica.client.put("/books/_doc/new", {"text": "new"})
            # It is cut off from the term that has this document, so it must not say that none has.
            read = pool.submit(writer.request, "GET", "/books/_doc/new")
            time.sleep(0.2)
        assert read.result().status in (200, 503)
    assert ids_on_every_copy(wired) == {"kept", "new"}
    assert "undoes 2 writes" in primary.log and "sends its files" not in replica.log


def test_healthy_shards_outlast_etcd_and_the_cluster_resumes_by_itself(start_cluster):
    cluster = start_cluster(settings=QUICK_LEASE)
    primary, replica = create(cluster)
    cluster.etcd.kill()
    written, end = set(), time.monotonic() + 3  # Longer than a lease.
    while time.monotonic() < end:
        for node in cluster:
            written.add(name := str(len(written)))
            reply = node.client.put(f"/books/_doc/{name}", {"text": name}, refresh=True)
            assert reply["_shards"]["successful"] == 2
            assert node.client.get(f"/books/_doc/{name}")["found"]
            assert node.client.count("books") == len(written)
        time.sleep(0.1)
    cluster.etcd.start()
    until(lambda: replica.client.request("PUT", "/later").status == 200)
    assert cluster.primary("books") is primary
    primary.stop()
    replica.client.put("/books/_doc/last", {"text": "last", "added": 1})
    primary.start()
    assert ids_on_every_copy(cluster) == written | {"last"}


def test_a_primary_whose_lease_ran_out_bars_a_promotion_that_is_on_its_way(wired):
    primary, replica = create(wired)
    primary.client.load("books", books(0, 1))

    def record(suffix):
        return next((found for key, found in wired.etcd.keys("/").items() if key.endswith(suffix)),
                    None)

    def revision(suffix):
        return int(record(suffix)["mod_revision"])

    member = f"node/{primary.id}"
    with ExitStack() as others_cut:
        for node in wired.others(primary):
            others_cut.enter_context(wired.network.cut(wired.links_to_etcd(node), "reset"))
        with wired.network.cut(wired.links_to_etcd(primary), "reset"):
            until(lambda: not record(member))
        until(lambda: record(member))
        # A leader's commit is conditional on the revision of the route that it planned from.
        until(lambda: primary.client.get("/books/_doc/0") and
              revision("shard/books/0") > int(record(member)["create_revision"]))
    with wired.network.cut(wired.links_from(primary), "reset"):
        assert primary.client.get("/books/_doc/0")["found"]  # Its lease is proof enough again.


def test_a_node_that_stops_during_a_forwarded_write_says_that_its_outcome_is_unknown(wired):
    primary, replica = create(wired)
    [bystander] = wired.others(primary, replica)
    with ThreadPoolExecutor(1) as pool, bystander.connect() as writer:
        with wired.network.cut(wired.links_from(bystander), "deaf"):
            reply = pool.submit(writer.request, "PUT", "/books/_doc/1", {"text": "made"})
            until(lambda: primary.client.request("GET", "/books/_doc/1").status == 200)
            bystander.stop()
        assert reply.result().status == 503 and "unknown" in reply.result().json["error"]["reason"]


def test_deleting_an_index_ends_a_write_that_waits_for_a_replica(wired):
    primary, replica = create(wired)
    with (ThreadPoolExecutor(1) as pool, primary.connect() as writer,
          wired.network.cut([(primary.name, replica.name)], "stall")):
        reply = pool.submit(writer.request, "PUT", "/books/_doc/1", {"text": "late"})
        until(lambda: primary.client.request("GET", "/books/_doc/1").status == 200)
        replica.client.delete("/books")
        assert reply.result().status in (201, 404)  # The replica may be given up first.
        until(lambda: not any((primary.data / "indices").iterdir()))


def test_a_replica_that_restarts_between_writes_can_flush(start_cluster):
    cluster = start_cluster(2)
    primary, replica = create(cluster)
    primary.client.load("books", books(0, 10))

    def global_checkpoints():
        rows = primary.client.get("/_cat/shards/books", format="json", h="sqg")
        return [row["sqg"] for row in rows]

    until(lambda: global_checkpoints() == ["9", "9"])
    replica.kill()
    replica.start()
    cluster.wait_for_green()
    until(lambda: global_checkpoints() == ["9", "9"])
    assert primary.client.post("/books/_flush")["_shards"]["successful"] == 2


@pytest.mark.plain
def test_a_node_whose_disk_hangs_is_replaced_and_returns_with_it(start_cluster, tmp_path):
    cluster = start_cluster(1, settings={**QUICK_LEASE, "cluster.disk_timeout": "500ms"})
    disk, healthy, sick = HangingDisk(tmp_path), cluster[0], cluster.add(start=False)
    sick.env |= disk.env
    sick.start()
    create(cluster, number_of_shards=2)
    assert {cluster.primary("books", shard) for shard in range(2)} == {healthy, sick}
    with disk.hanging():
        healthy.client.load("books", books(0, 20))
        assert healthy.client.get("/_cluster/health")["number_of_nodes"] == 1
    copies = read_copies(cluster, ["books"])
    assert not list(check_copies(copies)) and sum(len(copy.documents) for copy in copies) == 40
