"""Aliases, the resolution of names, and rollover."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest


def act(client, *actions):
    return client.post("/_aliases", {"actions": list(actions)})


def add(index, alias, **options):
    return {"add": {"index": index, "alias": alias, **options}}


def found(client, names, **params):
    return sorted(client.ids(names, {"size": 100}, **params))


def test_filters_of_several_aliases_add_up(client):
    client.load("shop", {colour: {"colour": colour} for colour in ("red", "green", "blue")})
    act(client, *(add("shop", f"only-{colour}", filter={"term": {"colour": colour}})
                  for colour in ("red", "green")), add("shop", "whole"))
    assert found(client, "only-red") == ["red"]
    assert found(client, "only-*") == found(client, "only-red,only-green") == ["green", "red"]
    assert found(client, "only-*,-only-red") == ["green"]
    assert len(found(client, "only-red,whole")) == len(found(client, "only-red,shop")) == 3
    assert client.count("only-red") == 1
    assert client.get("/_cat/count/only-red", format="json")[0]["count"] == "1"
    client.error(400, "PUT", "/shop/_alias/bad", {"filter": {"no_such_query": {}}})


def test_routing_of_an_alias(client):
    client.create("shop", number_of_shards=6)
    act(client, add("shop", "nike", routing="nike"), add("shop", "both", search_routing="nike,a"))
    assert client.put("/nike/_doc/1", {}, refresh="true")["_index"] == "shop"
    client.put("/shop/_doc/2", {}, routing="a", refresh="true")
    document = client.get("/nike/_doc/1")
    assert (document["_index"], document["_routing"]) == ("shop", "nike")
    client.error(400, "PUT", "/nike/_doc/3", {}, routing="a")
    assert found(client, "nike") == ["1"]
    assert found(client, "both") == ["1", "2"]
    assert found(client, "both", routing="a,user1") == ["2"]
    assert client.search("nike", routing="a")["_shards"]["total"] == 0


def test_writes_go_to_the_write_index(client):
    for name in ("one", "two"):
        client.put(f"/{name}", {"aliases": {"all": {}}})
    assert "no write index" in client.error(400, "PUT", "/all/_doc/1", {})["reason"]
    act(client, add("two", "all", is_write_index=True))
    client.error(400, "POST", "/_aliases", {"actions": [add("one", "all", is_write_index=True)]})
    lines = []
    for number, name in enumerate(["all", "two"] * 3):
        lines += [{"index": {"_index": name, "_id": "1"}}, {"n": number}]
    items = [item["index"] for item in client.bulk("one", lines)["items"]]
    assert [(item["_index"], item["_version"]) for item in items] == [
        ("two", version) for version in range(1, 7)]
    client.error(400, "GET", "/all/_doc/1")
    client.error(400, "DELETE", "/all")
    client.error(404, "PUT", "/missing/_doc/1", {}, require_alias="true")
    client.error(404, "PUT", "/two/_doc/1", {}, require_alias="true")
    assert sorted(client.get("/_alias")) == ["one", "two"]


def test_a_failing_action_undoes_the_others(client):
    client.create("one")
    client.create("two")
    for failing in (add("two", "one"), add("three", "b"),
                    {"remove": {"index": "two", "alias": "none", "must_exist": True}}):
        reply = client.request("POST", "/_aliases", {"actions": [add("one", "a"), failing]})
        assert reply.status in (400, 404)
        assert client.get("/_alias") == {"one": {"aliases": {}}, "two": {"aliases": {}}}


def test_wildcards_and_what_they_pass_over(client):
    client.put("/log-open", {"aliases": {"log-secret": {"is_hidden": True}}})
    client.put("/log-hidden", {"settings": {"hidden": True}, "aliases": {"shown": {}}})
    client.create("log-closed")
    client.post("/log-closed/_close")
    for names, states, expected in [
            ("log-*", "open", ["log-open"]), ("log-*", "closed", ["log-closed"]),
            ("log-*,-*open", "all", ["log-closed", "log-hidden"]), ("sh*", "open", ["log-hidden"]),
            ("log-s*", "open", []), ("log-s*", "all", ["log-open"]), ("*,-sh*,-*sed", "all", [
                "log-open"])]:
        assert list(client.get(f"/{names}", expand_wildcards=states)) == expected, names
    assert client.get("/_resolve/index/sh*")["aliases"] == [
        {"name": "shown", "indices": ["log-hidden"]}]


def test_rollover_keeps_date_math_and_the_alias(client):
    year = time.gmtime().tm_year
    alias = {"is_write_index": True, "filter": {"term": {"kept": True}}}
    client.put("/" + quote("<audit-{now{yyyy}}-1>", safe=""), {"aliases": {"logs": alias}})
    client.load("logs", {"1": {"kept": True}})
    for conditions in ({"max_docs": 2, "max_age": "1h"}, {"max_docs": 1, "min_age": "1h"}):
        assert not client.post("/logs/_rollover", {"conditions": conditions})["rolled_over"]
    assert not client.post("/logs/_rollover", dry_run="true")["rolled_over"]
    assert client.post("/logs/_rollover", {"conditions": {"max_docs": 1}})["rolled_over"]
    assert client.get("/_alias/logs") == {
        f"audit-{year}-1": {"aliases": {"logs": {**alias, "is_write_index": False}}},
        f"audit-{year}-000002": {"aliases": {"logs": alias}}}
    settings = client.get(f"/audit-{year}-000002/_settings")[f"audit-{year}-000002"]["settings"]
    assert settings["index"]["provided_name"] == "<audit-{now{yyyy}}-000002>"


@pytest.mark.concurrent
def test_a_search_never_sees_an_alias_between_two_indices(server, client):
    client.load("v0", {"1": {}})
    act(client, add("v0", "live"))
    done = threading.Event()

    def counts():
        with server.connect() as reader:
            seen = {reader.count("live")}
            while not done.is_set():
                seen.add(reader.count("live"))
            return seen

    with ThreadPoolExecutor() as pool:
        reading = pool.submit(counts)
        try:
            for version in range(1, 12):
                client.load(f"v{version}", {"1": {}})
                act(client, add(f"v{version}", "live"),
                    {"remove_index": {"index": f"v{version - 1}"}})
        finally:
            done.set()
        assert reading.result() == {1}


def test_an_alias_on_many_indices_outlives_a_restart(start_server, tmp_path):
    names = {f"many-{n}" for n in range(34)}
    server = start_server(data=tmp_path)
    with server.connect() as client:
        for name in names:
            client.put(f"/{name}")
        client.put("/many-*/_alias/all")
    server.stop()
    with start_server(data=tmp_path).connect() as client:
        assert set(client.get("/_alias/all")) == names
