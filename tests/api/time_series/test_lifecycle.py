"""The lifecycle of data streams, and ILM."""

import random
import time

import pytest

from harness import until
from test_data_streams import DAY, HOUR, SERIES, append, backing, define, now, points

FAST = {"data_streams.lifecycle.poll_interval": "10ms"}


@pytest.fixture
def node(start_server):
    server = start_server()
    server.client.put("/_cluster/settings", {"persistent": FAST})
    return server


@pytest.fixture
def client(node):
    return node.client


def await_runs(client):
    """Each index takes a run to delete, so two whole runs have passed after three."""
    phases = {"delete": {"actions": {"delete": {}}}}
    client.put("/_ilm/policy/clock", {"policy": {"phases": phases}})
    for _ in range(3):
        client.create("clock", **{"index.lifecycle.name": "clock"})
        until(lambda: client.request("HEAD", "/clock").status == 404)


def age(client, index, millis):
    client.put(f"/{index}/_settings", {"index.lifecycle.origination_date": now() - millis})


def test_only_what_is_beyond_the_retention_is_deleted(client):
    define(client, lifecycle={"data_retention": "10d"})
    client.put("/_data_stream/app-1")
    ages = [9 * DAY, 11 * DAY, 10 * DAY - HOUR, 10 * DAY + HOUR, -DAY, None, 400 * DAY]
    for _ in ages[1:]:
        client.post("/app-1/_rollover")
    names = backing(client, "app-1")
    client.create("bystander", **{"index.lifecycle.origination_date": 1})
    for name, millis in zip(names, ages):
        if millis is not None:
            age(client, name, millis)
    await_runs(client)
    assert backing(client, "app-1") == [names[i] for i in (0, 2, 4, 5, 6)]

    client.put("/_data_stream/app-1/_lifecycle", {"data_retention": "0s", "enabled": False})
    client.put("/_cluster/settings", {"transient": {"data_streams.lifecycle.retention.max": "1d"}})
    await_runs(client)
    assert len(backing(client, "app-1")) == 5
    client.put("/_data_stream/app-1/_lifecycle", {"data_retention": "30d"})
    await_runs(client)
    assert backing(client, "app-1") == names[4:]
    assert client.request("HEAD", "/bystander").status == 200


def test_a_rolled_over_time_series_is_kept_while_it_takes_points(client):
    define(client, lifecycle={"data_retention": "1s"}, **SERIES)
    append(client, "app-1", points([now() + 60_000]))
    client.post("/app-1/_rollover")
    age(client, backing(client, "app-1")[0], DAY)
    await_runs(client)
    assert client.count("app-1") == 1


def test_crashes_amid_rollovers_lose_nothing(node, client):
    client.error(400, "PUT", "/_cluster/settings",
                 {"persistent": {"cluster.lifecycle.default.rollover": "max_dogs=1"}})
    client.put("/_cluster/settings",
               {"persistent": {"cluster.lifecycle.default.rollover": "max_docs=1"}})
    define(client, lifecycle={"data_retention": "1d"})
    rng = random.Random(3)
    for _ in range(6):
        assert append(node.client, "app-1", [{"@timestamp": 1}])[0]["status"] == 201
        time.sleep(rng.uniform(0, 0.02))
        node.kill()
        node.start()
    client = node.client
    await_runs(client)
    names = backing(client, "app-1")
    assert client.count("app-1") == 6 and client.count(names[-1]) == 0
    assert sorted(client.get("/_all", expand_wildcards="all")) == names


def test_ilm_rolls_an_alias_over_and_deletes(client):
    phases = {"hot": {"actions": {"rollover": {"max_docs": 2}, "set_priority": {"priority": 1}}},
              "warm": {"actions": {"shrink": {"number_of_shards": 1}}},
              "delete": {"min_age": "1d", "actions": {"delete": {}}}}
    reply = client.put("/_ilm/policy/p", {"policy": {"phases": phases}})
    assert reply["actions_not_run"] == ["hot.set_priority", "warm.shrink"]
    client.put("/_index_template/t", {"index_patterns": "web-*", "template": {"settings": {
        "index.lifecycle": {"name": "p", "rollover_alias": "web", "origination_date": 1}}}})
    client.put("/web-000001", {"aliases": {"web": {"is_write_index": True}}})
    client.create("web-lost")
    await_runs(client)
    explained = client.get("/web-*/_ilm/explain")["indices"]
    assert [explained[name]["step"] for name in sorted(explained)] == [
        "check-rollover-ready", "ERROR"]
    client.error(400, "DELETE", "/_ilm/policy/p")

    client.post("/_ilm/stop")
    assert client.get("/_ilm/status") == {"operation_mode": "STOPPED"}
    client.load("web", [{}, {}])
    time.sleep(0.05)
    assert list(client.get("/web")) == ["web-000001"]
    client.post("/_ilm/start")
    await_runs(client)
    assert list(client.get("/web-*")) == ["web-000002", "web-lost"]


def test_ilm_does_not_delete_what_waits_for_a_snapshot(client):
    actions = {"wait_for_snapshot": {"policy": "nightly"}, "delete": {}}
    reply = client.put("/_ilm/policy/p", {"policy": {"phases": {"delete": {"actions": actions}}}})
    assert reply["actions_not_run"] == ["delete.wait_for_snapshot", "delete.delete"]
    client.create("kept", **{"index.lifecycle.name": "p"})
    client.create("orphan", **{"index.lifecycle.name": "none"})
    await_runs(client)
    assert list(client.get("/_all")) == ["kept", "orphan"]


def total_cpu(client):
    hits = client.search("app-1", {"size": 1000})["hits"]["hits"]
    values = [hit["_source"]["cpu"] for hit in hits]
    return sum(value["sum"] if isinstance(value, dict) else value for value in values)


@pytest.mark.parametrize("crash_after", [None, 0.005, 0.015, "target"])
def test_downsampling_swaps_an_index_whole(node, client, crash_after):
    define(client, **SERIES)
    start = (now() // DAY - 5) * DAY
    source = append(client, "app-1", points(range(start, start + 4 * HOUR, 60_000)))[0]["_index"]
    if crash_after == "target":  # As a crash just before the swap leaves it.
        client.put(f"/{source}/_block/write")
        client.post(f"/{source}/_downsample/downsample-1h-{source}", {"fixed_interval": "1h"})
    rounds = [{"after": "0s", "fixed_interval": "1h"}, {"after": "30d", "fixed_interval": "2h"}]
    client.put("/_data_stream/app-1/_lifecycle", {"downsampling": rounds})
    if isinstance(crash_after, float):
        time.sleep(crash_after)
        node.kill()
        client = node.start().client

    def swapped(interval):
        assert total_cpu(client) == 240
        return backing(client, "app-1")[0] == f"downsample-{interval}-{source}"
    until(lambda: swapped("1h"))
    assert client.count("app-1") == 4
    assert "downsampled" in append(client, "app-1", points([start + 1]))[0]["error"]["reason"]
    client.put("/_data_stream/app-1/_lifecycle", {"downsampling": [{**rounds[1], "after": "0s"}]})
    until(lambda: swapped("2h"))
    assert sorted(client.get("/_all", expand_wildcards="all")) == sorted(backing(client, "app-1"))


def test_downsampling_does_not_make_an_index_younger(client):
    define(client, **SERIES)
    source = append(client, "app-1", points([now() - 5 * DAY]))[0]["_index"]
    client.put(f"/{source}/_settings", {"index.lifecycle.origination_date": None})
    await_runs(client)
    client.put("/_data_stream/app-1/_lifecycle",
               {"downsampling": [{"after": "0s", "fixed_interval": "1h"}]})
    target = f"downsample-1h-{source}"
    until(lambda: backing(client, "app-1")[0] == target)

    def seconds(key):
        text = client.get(f"/{target}/_lifecycle/explain")["indices"][target][key]
        number = text.rstrip("ms")
        return float(number) * {"ms": 0.001, "s": 1, "m": 60}[text[len(number):]]

    assert seconds("time_since_rollover") <= seconds("generation_time")
