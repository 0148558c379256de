"""`trawl dump`, and restoring what it prints with `trawl load`."""

import json
import subprocess
from pathlib import Path

import pytest

from harness import trawl_binary

AWKWARD = ['a "quoted" \\', '\\\\"}]}}', '"hits":[{', "line\nbreak \u2028 é 🐟"]
BLOB = {"blob": {"type": "object", "enabled": False}}


def lines(result):
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.split("\n")[:-1]]


def contents(client, index):
    hits = client.search(index, {"size": 1000})["hits"]["hits"]
    return sorted((hit["_id"], hit.get("_routing", ""), json.dumps(hit["_source"])) for hit in hits)


def restore(trawl, source, target):
    dumped = trawl("dump", source, "--page-size", 7)
    loaded = trawl("load", target, stdin=dumped.stdout.encode())
    assert (loaded.returncode, loaded.stderr) == (0, "")
    return lines(dumped)


def test_a_dump_restores_ids_routing_and_sources(client, trawl):
    for index in ("from", "to"):
        client.create(index, number_of_shards=3)
    client.bulk("from", (line for n in range(40) for line in (
        {"index": {"_id": f"{n}/{AWKWARD[n % 4]}", **({"routing": f"r{n % 5}"} if n % 3 else {})}},
        {"n": n, "text": AWKWARD[n % 4], "hits": {"hits": [{"x": n}]}})))
    client.put("/from/_doc/indented", '{\r\n  "n": 1.50,\r\n  "text": "x"\r\n}')
    client.post("/from/_refresh")
    assert len(restore(trawl, "from", "to")) == 41
    assert contents(client, "to") == contents(client, "from")
    assert '"n": 1.50' in client.request("GET", "/to/_doc/indented").text

    matches = lines(trawl("dump", "from", "n:>36"))
    assert sorted(hit["_source"]["n"] for hit in matches) == [37, 38, 39]
    assert lines(trawl("dump", "from", "n:1000")) == []
    assert client.get("/_stats/search")["_all"]["total"]["search"]["open_contexts"] == 0


def test_routing_by_a_field_is_left_to_the_target(client, trawl):
    for index in ("from", "same"):
        client.create(index, {"tenant": {"type": "keyword"}}, number_of_shards=3,
                      routing_field="tenant")
    client.create("plain", number_of_shards=3)
    client.load("from", [{"tenant": f"t{n % 4}"} for n in range(20)])
    restore(trawl, "from", "same")
    assert contents(client, "same") == contents(client, "from")
    restore(trawl, "from", "plain")
    found = client.post("/plain/_mget", {"ids": list(range(20))})["docs"]
    assert [doc["found"] for doc in found] == [True] * 20


def test_time_series_and_data_streams_keep_their_ids(client, trawl):
    points = [{"@timestamp": f"2024-01-01T00:00:{n:02}.000Z", "pod": f"p{n % 3}", "cpu": n / 2}
              for n in range(20)]
    for index, shards in (("series", 2), ("series-copy", 3)):
        client.create(index, {"pod": {"type": "keyword", "time_series_dimension": True},
                              "cpu": {"type": "double", "time_series_metric": "gauge"}},
                      mode="time_series", routing_path=["pod"], number_of_shards=shards)
    client.put("/_index_template/dumped", {"index_patterns": ["events*"], "data_stream": {}})
    try:
        for name in ("series", "events"):
            client.bulk(name, (line for point in points for line in ({"create": {}}, point)),
                        refresh=True)
            assert len(restore(trawl, name, f"{name}-copy")) == len(points)
            assert contents(client, f"{name}-copy") == contents(client, name)
    finally:
        client.delete("/_data_stream/events,events-copy")
        client.delete("/_index_template/dumped")


@pytest.mark.parametrize("record, reason", [
    ({"_id": {"a": 1}, "_source": {}}, "_id"), ({"_id": "1", "_source": 5}, "_source"),
    ({"_id": "x" * 513, "_source": {}}, "512"), ({"_source": {}, "title": "x"}, "[title]")])
def test_a_broken_line_of_a_dump_is_rejected_alone(client, trawl, record, reason):
    good = {"_id": "kept", "_source": {"name": "_source"}}
    result = trawl("load", "to", stdin=f"{json.dumps(record)}\n{json.dumps(good)}\n".encode())
    assert result.returncode == 1 and reason in result.stderr and ":1:" in result.stderr
    assert client.ids("to") == ["kept"]


def test_what_cannot_be_dumped_is_named(client, trawl):
    client.put("/bare", {"mappings": {"_source": {"enabled": False}}})
    client.load("bare", [{"n": 1}])
    for arguments, reason in ((["absent"], "no such index [absent]"), (["bare", "n:("], "n:("),
                              (["bare"], "does not keep [_source]")):
        result = trawl("dump", *arguments)
        assert (result.returncode, result.stdout) == (1, "") and reason in result.stderr
    assert trawl("dump").returncode == 2
    assert "--page-size" in trawl("dump", "--help").stdout


def test_a_terminal_gets_no_control_characters(client, trawl_on_terminal):
    client.put("/odd/_doc/1", '{"text":"\u009b31m £"}', refresh=True)
    assert '"\\u009B31m £"' in trawl_on_terminal("dump", "odd")


def test_a_dump_streams_and_says_when_it_is_incomplete(start_server):
    server = start_server()
    server.client.create("big", BLOB)
    for start in range(0, 200, 50):
        server.client.load("big", {n: {"blob": "b" * 400_000} for n in range(start, start + 50)})

    def begin():
        return subprocess.Popen([trawl_binary(), "dump", "big", "--url", server.url],
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def memory(dump):
        status = Path(f"/proc/{dump.pid}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0]) << 10

    with begin() as dump:
        dump.stdout.readline()
        assert memory(dump) < 60e6  # The page has 80 MB.
        dump.stdout.close()
        assert dump.wait() == 1 and b"cannot write the output" in dump.stderr.read()
    with begin() as dump:
        printed = [dump.stdout.readline()]
        server.kill()
        printed += dump.stdout.readlines()
        assert dump.wait() == 1 and len(printed) < 200
        assert f"incomplete, with {len(printed)} of 200 documents" in dump.stderr.read().decode()
        assert all(json.loads(line)["_index"] == "big" for line in printed)
