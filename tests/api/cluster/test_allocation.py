"""Where the copies of shards go, and the APIs that show and steer it."""

import threading
from collections import Counter

import pytest

from harness.waiting import until

ALLOCATION = "cluster.routing.allocation."
EXPLAIN = "/_cluster/allocation/explain"


def create(client, index, shards, replicas, **settings):
    body = {"settings": {"number_of_shards": shards, "number_of_replicas": replicas, **settings}}
    return client.put(f"/{index}", body, wait_for_active_shards="all")


def settle(client, status="green"):
    return client.get("/_cluster/health", wait_for_status=status,
                      wait_for_no_relocating_shards=True, wait_for_no_initializing_shards=True)


def placement(client, index):
    """For each shard, the names of the nodes that serve it, the primary's first."""
    state = client.get(f"/_cluster/state/nodes,routing_table/{index}")
    return [[state["nodes"][copy["node"]]["name"] for copy in copies if copy["state"] == "STARTED"]
            for copies in state["routing_table"]["indices"][index]["shards"].values()]


def loads(client, index):
    return Counter(name for names in placement(client, index) for name in names)


def documents(client, index):
    """How many each node holds."""
    client.post(f"/{index}/_refresh")
    counts = Counter()
    for row in client.get(f"/_cat/shards/{index}", format="json"):
        if row["node"]:
            counts[row["node"]] += int(row["docs"])
    return counts


def reroute(client, name, index, **parameters):
    return client.post("/_cluster/reroute",
                       {"commands": [{name: {"index": index, "shard": 0, **parameters}}]})


def refusal(client, name, index, **parameters):
    body = {"commands": [{name: {"index": index, "shard": 0, **parameters}}]}
    return str(client.error(400, "POST", "/_cluster/reroute", body))


def test_a_new_node_gets_its_share_and_its_zone(start_cluster):
    cluster = start_cluster(nodes=2, settings={"node.attr.zone": "a"})
    client = cluster.client
    assert create(client, "books", 6, 1)["shards_acknowledged"]
    create(client, "everywhere", 1, 0, auto_expand_replicas="0-all")
    assert loads(client, "everywhere") == {"node0": 1, "node1": 1}
    client.load("books", {str(n): {"n": n} for n in range(300)})

    cluster.add({"node.attr.zone": "b"})
    client.get("/_cluster/health", wait_for_nodes=3)
    settle(client)
    assert loads(client, "books") == {"node0": 4, "node1": 4, "node2": 4}
    assert len(loads(client, "everywhere")) == 3
    assert {names[0] for names in placement(client, "books")} == {"node0", "node1", "node2"}

    client.put("/_cluster/settings", {"persistent": {ALLOCATION + "awareness.attributes": "zone"}})
    settle(client)
    assert loads(client, "books") == {"node0": 3, "node1": 3, "node2": 6}
    held = documents(client, "books")
    assert (held["node0"] + held["node1"], held["node2"]) == (300, 300)


def test_draining_a_node_under_writes_loses_none(cluster):
    client = cluster.client
    create(client, "logs", 6, 1)
    written, failures, done = [], [], threading.Event()

    def write():
        with cluster[1].connect() as writer:
            while not done.is_set():
                lines = [line for n in range(len(written), len(written) + 10)
                         for line in ({"create": {"_id": str(n)}}, {"n": n})]
                written.extend(item["create"] for item in writer.bulk("logs", lines)["items"])
        failures.extend(item for item in written if item["status"] != 201)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        until(lambda: written)
        client.put("/_cluster/settings", {"persistent": {ALLOCATION + "exclude._name": "node0"}})
        settle(client)
        assert loads(client, "logs") == {"node1": 6, "node2": 6}
        assert thread.is_alive()
    finally:
        done.set()
        thread.join()
        client.put("/_cluster/settings", {"persistent": {ALLOCATION + "exclude._name": None}})
    settle(client)
    assert (failures, documents(client, "logs").total()) == ([], 2 * len(written))


def test_the_number_of_replicas_changes_live(cluster):
    client = cluster.client
    create(client, "books", 3, 0)
    client.load("books", {str(n): {"n": n} for n in range(50)})
    for replicas in 2, 5, 1, 0:
        status, each = "green" if replicas < 3 else "yellow", min(replicas + 1, 3)
        client.put("/books/_settings", {"number_of_replicas": replicas})
        health = settle(client, status)
        assert (health["status"], health["active_shards"]) == (status, 3 * each)
        assert list(loads(client, "books").values()) == [each] * 3
        assert documents(client, "books").total() == 50 * each


def test_commands_move_and_place_copies(cluster):
    client = cluster[2].client
    create(client, "books", 1, 0, **{"routing.allocation.exclude._name": "node2"})
    client.load("books", {"1": {"n": 1}})
    [[source]] = placement(client, "books")
    target = "node0" if source == "node1" else "node1"
    assert "exclude._name" in refusal(client, "move", "books", from_node=source, to_node="node2")
    assert "allow_primary" in refusal(client, "cancel", "books", node=source)
    assert "in sync" in refusal(client, "allocate_empty_primary", "books", node=target,
                                accept_data_loss=True)
    move = {"move": {"index": "books", "shard": 0, "from_node": source, "to_node": target}}
    tried = client.post("/_cluster/reroute", {"commands": [move]}, dry_run=True, explain=True)
    assert {ruling["decision"] for ruling in tried["explanations"][0]["decisions"]} == {"YES"}
    assert placement(client, "books") == [[source]]
    client.post("/_cluster/reroute", {"commands": [move]})
    settle(client)
    assert placement(client, "books") == [[target]]

    client.put("/books/_settings", {"number_of_replicas": 1, "routing.allocation.enable": "none"})
    explained = client.get(EXPLAIN)
    assert (explained["primary"], explained["can_allocate"]) == (False, "no")
    assert {node["node_name"]: [ruling["decider"] for ruling in node["deciders"]]
            for node in explained["node_allocation_decisions"]} == {
        source: ["enable"], target: ["same_shard", "enable"], "node2": ["enable", "filter"]}
    reroute(client, "allocate_replica", "books", node=source)
    settle(client)
    reroute(client, "cancel", "books", node=target, allow_primary=True)
    settle(client, "yellow")
    assert placement(client, "books") == [[source]]
    assert client.get("/books/_doc/1")["found"]


def test_only_a_command_gives_up_lost_writes(start_cluster):
    cluster = start_cluster(nodes=2)
    survivor, lost = cluster
    client = survivor.client
    create(client, "stale", 1, 1)
    create(client, "gone", 1, 0, **{"routing.allocation.require._name": "node1"})
    client.load("stale", {"old": {"n": 1}})
    survivor.stop()
    lost.client.put("/stale/_doc/new", {"n": 2})
    lost.stop()
    survivor.start()
    assert settle(client, "red")["unassigned_primary_shards"] == 2
    explained = client.get(EXPLAIN, index="stale", shard=0, primary=True)
    assert explained["can_allocate"] == "no_valid_shard_copy"
    assert explained["unassigned_info"]["reason"] == "NODE_LEFT"
    assert "accept_data_loss" in refusal(client, "allocate_stale_primary", "stale", node="node0")
    reroute(client, "allocate_stale_primary", "stale", node="node0", accept_data_loss=True)
    reroute(client, "allocate_empty_primary", "gone", node="node0", accept_data_loss=True)
    settle(client, "yellow")
    client.put("/stale/_doc/newer", {"n": 3})
    lost.start()
    cluster.wait_for_green()
    settle(client)
    assert documents(client, "stale") == {"node0": 2, "node1": 2}
    found = client.post("/stale/_mget", {"ids": ["old", "new", "newer"]})["docs"]
    assert [document["found"] for document in found] == [True, False, True]
    assert placement(client, "gone") == [["node1"]]


def test_health_shows_the_trouble_of_the_store(start_cluster):
    cluster = start_cluster(nodes=1)
    client = cluster.client
    create(client, "books", 2, 0)

    def health_when(trouble):
        health = client.get("/_cluster/health")
        return health.get("metadata_store", {}).get("status") == trouble and health

    cluster.etcd.kill()
    health = until(lambda: health_when("unreachable"))
    assert (health["status"], health["active_shards"]) == ("green", 2)
    assert placement(client, "books") == [["node0"], ["node0"]]
    cluster.etcd.wipe()
    assert until(lambda: health_when("halted"))["status"] == "red"
    assert not client.get("/_cluster/state/blocks")["blocks"]["global"]["2"]["retryable"]


def test_an_index_that_no_node_may_hold_is_red_until_one_may(client):
    body = {"settings": {"number_of_replicas": 0, "routing.allocation.require.rack": "7"}}
    assert not client.put("/books", body)["shards_acknowledged"]
    assert client.get("/_cluster/health")["status"] == "red"
    [node] = client.get(EXPLAIN)["node_allocation_decisions"]
    assert "require.rack=7" in node["deciders"][0]["explanation"]
    client.put("/books/_settings", {"routing.allocation.require.rack": None})
    settle(client)
    metadata = client.get("/_cluster/state/metadata")["metadata"]["indices"]["books"]
    assert (metadata["primary_terms"], len(metadata["in_sync_allocations"]["0"])) == ({"0": 1}, 1)


@pytest.mark.parametrize("name, value", [
    ("disk.watermark.low", "95%"), ("disk.watermark.high", "1.5"), ("disk.watermark.high", "full"),
    ("disk.watermark.flood_stage", "x"), ("exclude._tier", "data_hot"), ("enable", "some")])
def test_bad_settings_are_named(client, name, value):
    body = {"persistent": {ALLOCATION + name: value}}
    assert name in str(client.error(400, "PUT", "/_cluster/settings", body))


def test_a_node_refuses_a_copy_that_would_take_it_past_its_high_watermark(start_cluster):
    cluster = start_cluster(nodes=1)
    client = cluster.client
    create(client, "books", 1, 0)
    client.put("/books/_doc/1", {"n": 1})
    client.post("/books/_flush")
    # The leader goes by its own watermarks, and so takes this disk to have room.
    cluster.add({f"{ALLOCATION}disk.watermark.{mark}": "900tb" for mark in ("low", "high")})
    client.put("/books/_settings", {"number_of_replicas": 1})
    until(lambda: "past its high watermark" in cluster[0].log)
    assert placement(client, "books") == [["node0"]]
    client.put("/_cluster/settings", {"persistent": {f"{ALLOCATION}disk.threshold_enabled": False}})
    cluster.wait_for_green()
    assert documents(client, "books") == {"node0": 1, "node1": 1}
