"""Ingest pipelines."""

from datetime import datetime, timezone

import pytest

SIMULATE = "/_ingest/pipeline/_simulate"


@pytest.fixture
def define(client):
    yield lambda name, *processors, **more: client.put(
        f"/_ingest/pipeline/{name}", {"processors": processors, **more})
    client.delete_all_indices()
    client.delete("/_ingest/pipeline/*")


def put(field, value, **more):
    return {"set": {"field": field, "value": value, **more}}


def mark(value):
    return {"append": {"field": "marks", "value": value}}


def move(field, target, **more):
    return {"rename": {"field": field, "target_field": target, **more}}


def simulate(client, processors, source):
    body = {"pipeline": {"processors": processors}, "docs": [{"_source": source}]}
    return client.post(SIMULATE, body)["docs"][0]


@pytest.mark.parametrize("processors, before, after", [
    ([put("a.b", {"{{k}}": ["{{{q}}}", "{{q}}", 1]})], {"k": "x", "q": '"'},
     {"k": "x", "q": '"', "a": {"b": {"x": ['"', '\\"', 1]}}}),
    ([put("a", 2, override=False), put("b", "{{no}}", ignore_empty_value=True)],
     {"a": 1}, {"a": 1}),
    ([{"set": {"field": "b", "copy_from": "a"}}, put("b.0", 9)], {"a": [1]}, {"a": [1], "b": [9]}),
    ([{"append": {"field": "a", "value": [1, 2], "allow_duplicates": False}}],
     {"a": 1}, {"a": [1, 2]}),
    ([{"append": {"field": "a", "value": [*range(9), "1", [1], {"k": 1}, 8],
                  "allow_duplicates": False}}],
     {"a": [7, [1], {"k": 1}]}, {"a": [7, [1], {"k": 1}, 0, 1, 2, 3, 4, 5, 6, 8, "1"]}),
    ([{"remove": {"keep": ["c", "a.y.z", "a-b", "ab.x", "a.x"]}}],
     {"a": {"x": 1, "y": {"z": 2, "w": 3}, "v": 4}, "a-b": 5, "a-": 6, "b": 7, "c": {"d": 8}},
     {"a": {"x": 1, "y": {"z": 2}}, "a-b": 5, "c": {"d": 8}}),
    ([{"remove": {"field": ["a.0", "b", "no"], "ignore_missing": True}}],
     {"a": [1, 2], "b": None}, {"a": [2]}),
    ([{"append": {"field": "a", "value": ["", None, 2], "ignore_empty_values": True}},
      {"append": {"field": "b", "copy_from": "no", "ignore_empty_values": True}},
      put("c", "", ignore_empty_value=True)], {"a": 1}, {"a": [1, 2], "c": ""}),
    ([move("a", "a.b")], {"a": 1}, {"a": {"b": 1}}),
    ([move("a.0", "n.x", ignore_failure=True), move("a", "n.x", ignore_failure=True)],
     {"a": [1, 2], "n": 1}, {"a": [1, 2], "n": 1}),
    ([{"script": {"source": "ctx.a += params.n", "params": {"n": 2}, "if": "ctx.a > 0"}},
      put("b", 1, **{"if": "ctx.a > 3"}), {"script": "ctx.a *= 2"}], {"a": 1}, {"a": 6}),
    ([{"fail": {"message": "bad {{a}}", "tag": "t", "on_failure": [
        put("e", "{{_ingest.on_failure_message}} {{_ingest.on_failure_processor_tag}}")]}},
      mark("{{_ingest.on_failure_message}}")], {"a": 1}, {"a": 1, "e": "bad 1 t", "marks": [""]}),
])
def test_processors(client, processors, before, after):
    assert simulate(client, processors, before)["doc"]["_source"] == after


@pytest.mark.parametrize("processor, words", [
    (move("a", "b"), "[b] already exists"),
    ({"remove": {"field": "no"}}, "[no] not present"),
    (put("a.x", 1), "cannot set [x]"),
    (put("a", 1, **{"if": "1"}), "boolean"),
    ({"script": "ctx.self = ctx"}, "self-referencing"),
    ({"pipeline": {"name": "no"}}, "non-existent pipeline [no]"),
])
def test_failures_are_named(client, processor, words):
    assert words in simulate(client, [processor], {"a": 1, "b": 2})["error"]["reason"]


@pytest.mark.parametrize("processor, words", [
    ({"geoip": {}}, "[geoip]"),
    (put("a", 1, colour=1), "[colour]"),
    ({"set": {"field": "a"}}, "[value]"),
    ({"drop": {"on_failure": []}}, "[on_failure]"),
    ({"drop": {"if": "ctx.("}}, "compile"),
])
def test_a_bad_pipeline_is_not_stored(client, processor, words):
    path = "/_ingest/pipeline/p"
    assert words in client.error(400, "PUT", path, {"processors": [processor]})["reason"]
    assert client.request("GET", path).status == 404


def test_numbers_and_key_order_are_kept(client, define):
    define("p", {"set": {"field": "c", "copy_from": "z"}})
    client.put("/t/_doc/1", b'{"z":[1.50],"a":9007199254740993}', pipeline="p")
    assert client.request("GET", "/t/_source/1").body == (
        b'{"z":[1.50],"a":9007199254740993,"c":[1.50]}')


def test_default_and_final_pipelines(client, define):
    for name in ("default", "final", "asked"):
        define(name, mark(name))
    define("away", put("_index", "t"), put("_id", "{{n}}"), put("_routing", "r"))
    client.create("t", default_pipeline="default", final_pipeline="final")
    client.bulk("t", [{"index": {"_id": "1"}}, {}, {"index": {"_id": "2", "pipeline": "asked"}}, {},
                      {"index": {"_id": "3", "pipeline": "_none"}}, {},
                      {"index": {"_index": "other", "pipeline": "away"}}, {"n": 4}])
    assert [client.get(f"/t/_source/{n}")["marks"] for n in range(1, 5)] == [
        ["default", "final"], ["asked", "final"], ["final"], ["final"]]
    assert client.get("/t/_doc/4")["_routing"] == "r"
    assert client.request("HEAD", "/other").status == 404
    assert "[t]" in client.error(400, "DELETE", "/_ingest/pipeline/fin*")["reason"]
    client.put("/t/_settings", {"final_pipeline": "away"})
    client.create("u", final_pipeline="away")
    assert "final pipeline" in client.error(400, "POST", "/u/_doc", {"n": 1})["reason"]


def test_items_of_a_large_bulk_fare_on_their_own(client, define):
    define("p", {"drop": {"if": "ctx.n % 3 == 0"}},
           {"fail": {"if": "ctx.n % 3 == 1", "message": "no {{n}}"}}, put("_id", "{{n}}"))
    lines = (line for n in range(900) for line in ({"index": {}}, {"n": n, "pad": "x" * 500}))
    items = [item["index"] for item in client.bulk("t", lines, pipeline="p", refresh=True)["items"]]
    assert {item["result"] for item in items[::3]} == {"noop"}
    assert [item["error"]["reason"] for item in items[1::3]] == [
        f"no {n}" for n in range(1, 900, 3)]
    assert [item["_id"] for item in items[2::3]] == [str(n) for n in range(2, 900, 3)]
    assert client.count("t") == 300


def test_cycles_and_runaway_calls_are_stopped(client, define):
    define("loop", {"pipeline": {"name": "loop"}})
    assert "Cycle" in client.error(500, "POST", "/t/_doc", {}, pipeline="loop")["reason"]
    for n in range(20):
        define(f"p{n}", *[{"pipeline": {"name": f"p{n + 1}", "ignore_failure": True}}] * 3)
    assert "at most" in client.error(400, "POST", "/t/_doc", {}, pipeline="p0")["reason"]


def test_reindex_and_update_by_query(client, define):
    define("p", {"drop": {"if": "ctx.n == 0"}}, mark("p"))
    client.load("from", [{"n": 0}, {"n": 1}])
    reply = client.post("/_reindex", {"source": {"index": "from"},
                                      "dest": {"index": "to", "pipeline": "p"}})
    assert (reply["created"], reply["noops"]) == (1, 1)
    assert client.post("/from/_update_by_query", pipeline="p")["updated"] == 1
    assert client.get("/to/_source/1") == client.get("/from/_source/1") == {"n": 1, "marks": ["p"]}


def test_a_new_stream_uses_its_template_and_pipelines_survive_a_restart(start_server, tmp_path):
    pipeline = {"processors": [put("@timestamp", "{{_ingest.timestamp}}")], "version": 2}
    first = start_server(data=tmp_path)
    with first.connect() as client:
        client.put("/_ingest/pipeline/stamp", pipeline)
        client.put("/_index_template/s", {"index_patterns": ["s"], "data_stream": {},
                                          "template": {"settings": {"default_pipeline": "stamp"}}})
    first.stop()
    with start_server(data=tmp_path).connect() as client:
        assert client.get("/_ingest/pipeline")["stamp"].items() > pipeline.items()
        for _ in range(2):
            client.post("/s/_doc", {}, refresh=True)
        stamps = [hit["_source"]["@timestamp"] for hit in client.search("s")["hits"]["hits"]]
    ages = [datetime.now(timezone.utc) - datetime.fromisoformat(stamp) for stamp in stamps]
    assert [abs(age.total_seconds()) < 600 for age in ages] == [True, True]


def test_a_verbose_simulation_shows_each_step(client, define):
    define("inner", mark("in"), {"terminate": {}}, mark("never"))
    processors = [put("a", 1, **{"if": "false"}), move("no", "b", ignore_failure=True),
                  {"pipeline": {"name": "inner"}},
                  {"fail": {"message": "m", "tag": "t", "on_failure": [{"drop": {}}]}}]
    steps = client.post(SIMULATE, {"pipeline": {"processors": processors}, "docs": [
        {"_source": {}}]}, verbose=True)["docs"][0]["processor_results"]
    assert [(step["processor_type"], step["status"]) for step in steps] == [
        ("set", "skipped"), ("rename", "error_ignored"), ("pipeline", "success"),
        ("append", "success"), ("terminate", "success"), ("fail", "error"), ("drop", "dropped")]
    assert steps[0]["if"] == {"condition": "false", "result": False}
    assert steps[3]["doc"]["_source"] == {"marks": ["in"]}


def test_reroutes_are_followed_until_they_loop(client, define):
    define("to-b", mark("a"), {"reroute": {"destination": "b"}}, mark("never"))
    define("back", mark("b"), {"reroute": {"destination": "a", "if": "ctx.loop"}})
    define("final", mark("{{_index}}!"))
    client.create("a", default_pipeline="to-b", final_pipeline="final")
    client.create("b", default_pipeline="back", final_pipeline="final")
    reply = client.bulk("a", [{"index": {"_id": "1"}}, {"loop": False}, {"index": {}},
                              {"loop": True}], list_executed_pipelines=True)
    moved, looped = (item["index"] for item in reply["items"])
    assert moved["executed_pipelines"] == ["to-b", "back", "final"] and "ingest_took" in reply
    assert client.get("/b/_source/1")["marks"] == ["a", "b", "b!"]
    assert "index cycle" in looped["error"]["reason"]


def test_a_bulk_pipes_upserts_and_an_update_pipes_its_result(client, define):
    define("p", mark("p"), {"drop": {"if": "ctx.n == 0"}}, put("_id", "x", **{"if": "ctx.n == 9"}))
    client.create("t", default_pipeline="p")
    for _ in range(2):
        client.bulk("t", [{"update": {"_id": "1"}}, {"upsert": {"n": 1}, "doc": {"n": 2}}])
    assert client.get("/t/_source/1") == {"n": 2, "marks": ["p"]}
    client.post("/t/_update/1", {"doc": {"n": 3}})
    assert client.post("/t/_update/1", {"doc": {"n": 0}})["result"] == "noop"
    assert "[_id]" in client.error(400, "POST", "/t/_update/1", {"doc": {"n": 9}})["reason"]
    assert client.get("/t/_source/1") == {"n": 3, "marks": ["p", "p"]}


def test_a_pipeline_reads_and_sets_the_conditions_of_a_write(client, define):
    define("set", put("_version", "{{v}}"), put("_version_type", "external"),
           put("_dynamic_templates", {"at": "address"}))
    define("keep", put("seen", "{{_version}}"))
    client.put("/t", {"mappings": {"dynamic_templates": [
        {"address": {"mapping": {"type": "ip"}}}]}})
    assert client.put("/t/_doc/1", {"v": 7, "at": "::1"}, pipeline="set")["_version"] == 7
    assert client.get("/t/_mapping")["t"]["mappings"]["properties"]["at"] == {"type": "ip"}
    client.error(409, "PUT", "/t/_doc/1", {"v": 6}, pipeline="set")
    client.error(409, "PUT", "/t/_doc/1", {}, pipeline="keep", if_seq_no=5, if_primary_term=1)
    client.error(409, "PUT", "/t/_create/1", {}, pipeline="keep")
    client.error(400, "PUT", "/t/_doc/1", {"_version": 9}, pipeline="keep")
    client.put("/t/_doc/1", {}, pipeline="keep", version=8, version_type="external")
    assert client.get("/t/_source/1") == {"seen": "8"}


def test_versions_and_dates_of_a_pipeline(client, define):
    path = "/_ingest/pipeline/p"
    define("p", version=1)
    first = client.get(path)["p"]
    define("p", version=1)
    assert client.get(path)["p"] == first
    assert "current version is [1]" in client.error(
        400, "PUT", path, {"processors": []}, if_version=2)["reason"]
    client.put(path, {"processors": []}, if_version=1)
    second = client.get(path)["p"]
    assert (second["version"], second["created_date_millis"]) == (2, first["created_date_millis"])
    fault = client.error(400, "PUT", path, {"processors": [{"set": {"tag": "t"}}]})
    assert [fault[key] for key in ("processor_type", "processor_tag", "property_name")] == [
        "set", "t", "field"]


def test_statistics_count_real_writes_alone(client, define):
    define("p", {"fail": {"if": "ctx.n == 0", "message": "m", "tag": "t"}}, mark("p"))
    before = client.get("/_info/ingest")["ingest"]["total"]
    client.bulk("t", [line for n in range(3) for line in ({"index": {}}, {"n": n})], pipeline="p")
    client.post("/_ingest/pipeline/p/_simulate", {"docs": [{"_source": {"n": 1}}]})
    (node,) = client.get("/_nodes/stats/ingest")["nodes"].values()
    total, own = node["ingest"]["total"], node["ingest"]["pipelines"]["p"]
    assert (total["count"] - before["count"], total["failed"] - before["failed"]) == (3, 1)
    assert (own["count"], own["failed"], own["current"]) == (3, 1, 0)
    assert [(name, it["stats"]["count"], it["stats"]["failed"])
            for entry in own["processors"] for name, it in entry.items()] == [
        ("fail:t", 1, 1), ("append", 2, 0)]


def test_a_simulated_write_meets_the_mapping_and_changes_nothing(client, define):
    define("p", put("n", "stored"))
    mappings = {"properties": {"k": {"type": "keyword", "ignore_above": 1}, "n": {"type": "long"}}}
    client.put("/t", {"settings": {"default_pipeline": "p"}, "mappings": mappings})
    body = {"docs": [{"_source": {"k": "long", "new": 1}}]}
    refused = client.post("/_ingest/t/_simulate", body)["docs"][0]["doc"]
    assert refused["error"]["type"] == "document_parsing_exception"
    body["pipeline_substitutions"] = {"p": {"processors": [put("n", 1)]}}
    taken = client.post("/_ingest/t/_simulate", body)["docs"][0]["doc"]
    assert "error" not in taken and taken["ignored_fields"] == [{"field": "k"}]
    assert (taken["_source"]["n"], taken["executed_pipelines"]) == (1, ["p"])
    assert client.get("/t/_mapping")["t"]["mappings"] == mappings
