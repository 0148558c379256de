"""The folder that each version wrote (tests/data) opens, and gives the answers it must."""

import shutil

import pytest

from harness.secure import basic
from harness.server import ROOT
from harness.stored.field_types import SAMPLES
from harness.stored.indices import INDICES, ROW_NUMBERS, after, write
from harness.stored.metadata import BOOKS, CENTURY, SECRET, stored_server

ALL = 10000


@pytest.fixture(params=sorted(path.name for path in (ROOT / "tests/data").glob("*")))
def folder(request, tmp_path):
    return shutil.copytree(ROOT / "tests/data" / request.param, tmp_path / "stored")


def hits(client, index, **body):
    return client.search(index, {"size": ALL, **body})["hits"]["hits"]


def found(client, index, query):
    return {hit["_id"] for hit in hits(client, index, query=query, _source=False)}


def where(documents, test):
    keys = {key for key, source in documents.items() if test(source)}
    assert keys, "the check would hold for an empty index"
    return keys


def listed(value):
    return value if isinstance(value, list) else [value]


def check_rows(client, index, documents):
    columns = [*ROW_NUMBERS, "tag", "digest"]
    for hit in hits(client, index, docvalue_fields=columns, _source=False):
        source = documents[hit["_id"]]
        wanted = {name: listed(source[name]) for name in columns if name in source}
        if "float_bits" in wanted:  # A float prints with its fewest digits.
            wanted["float_bits"] = pytest.approx(wanted["float_bits"], rel=1e-7, abs=0)
        assert hit["fields"] == wanted
    for name in ("scattered", "wide", "price", "tag", "digest"):
        value = documents["7"][name]
        assert found(client, index, {"term": {name: value}}) == where(
            documents, lambda source: source.get(name) == value)
    assert found(client, index, {"range": {"line": {"gte": 10**6, "lt": 3 * 10**6}}}) == where(
        documents, lambda source: 10**6 <= source["line"] < 3 * 10**6)
    for words in ("every", "third", "few", "rare", "only901", "third third few", "every few"):
        assert found(client, index, {"match_phrase": {"words": words}}) == where(
            documents, lambda source: f" {words} " in f" {source['words']} ")
    # BM25 puts two of the word in three above one in two, and above two in four.
    best = hits(client, index, query={"match": {"words": "third"}}, size=5)
    assert {hit["_source"]["words"] for hit in best} == {"every third third"}
    aggs = {name: {"stats": {"field": name}} for name in ROW_NUMBERS}
    reply = client.search(index, {"size": 0, "aggs": {
        **aggs, "tags": {"terms": {"field": "tag"}, "aggs": aggs}}})["aggregations"]
    assert len(reply["tags"]["buckets"]) == 4
    for bucket in (reply, *reply["tags"]["buckets"]):
        for name in ROW_NUMBERS:
            values = [value for source in documents.values()
                      if bucket.get("key") in (None, source["tag"])
                      for value in listed(source.get(name, []))]
            assert [bucket[name][part] for part in ("count", "min", "max", "sum")] == pytest.approx(
                [len(values), min(values, default=None), max(values, default=None), sum(values)],
                rel=1e-9, abs=0)
    assert client.get(f"/{index}/_doc/10")["_version"] == 2


def check_types(client, index, documents):
    wanted = set(documents) - {"other"}
    for name, sample in SAMPLES.items():
        assert not sample.query or found(client, index, sample.query) == wanted, name
    assert found(client, index, {"term": {"alias": "Zürich"}}) == wanted
    assert found(client, index, {"term": {"constant": "all"}}) == set(documents)
    reply = client.search(index, {
        "query": {"ids": {"values": ["wanted"]}},
        "docvalue_fields": ["binary"], "stored_fields": ["scanned"],
        "aggs": {"least": {"min": {"field": "aggregate"}}, "sum": {"sum": {"field": "histogram"}}},
        "suggest": {"s": {"prefix": "sea",
                          "completion": {"field": "completion", "skip_duplicates": True}}}})
    assert reply["hits"]["hits"][0]["fields"] == {"binary": ["AAH/"], "scanned": ["x"]}
    assert reply["aggregations"] == {"least": {"value": 1.5}, "sum": {"value": 11}}
    assert [(option["text"], option["_score"]) for option in reply["suggest"]["s"][0]["options"]
            ] == [("seagull", 7), ("seal", 3)]


def check_nested(client, index, documents):
    votes = {"nested": {"path": "comments.votes", "query": {"term": {"comments.votes.stars": 1}}}}
    query = {"nested": {"path": "comments", "query": {"bool": {"filter": [
        {"term": {"comments.by": "u2"}}, votes]}}}}
    assert found(client, index, query) == where(documents, lambda source: any(
        comment["by"] == "u2" and {"stars": 1} in comment["votes"]
        for comment in source["comments"]))


def check_sorted(client, index, documents):
    assert client.ids(index, {"sort": {"rank": "desc"}, "size": 7, "track_total_hits": False}
                      ) == sorted(documents, key=lambda key: -documents[key]["rank"])[:7]


def check_routed(client, index, documents):
    for tenant in {source["tenant"] for source in documents.values()}:
        assert found(client, index, {"term": {"tenant": tenant}}) == where(
            documents, lambda source: source["tenant"] == tenant)
    assert client.get(f"/{index}/_doc/21")["_routing"] == "tenant1"


def check_series(client, index, documents):
    stored = hits(client, index, sort=["pod", "@timestamp"])
    assert [{**hit["_source"], "@timestamp": int(hit["_source"]["@timestamp"])} for hit in stored
            ] == sorted(documents.values(), key=lambda point: (point["pod"], point["@timestamp"]))
    assert client.get(f"/{index}/_doc/{stored[0]['_id']}")["_source"] == stored[0]["_source"]
    # Points written now must join the series that were stored, and collide with their points.
    client.error(409, "POST", f"/{index}/_doc", documents["a0"], op_type="create")
    by_series = {"time_series": {"keyed": False}, "aggs": {"last": {"max": {"field": "sent"}}}}
    buckets = client.search(index, {"aggs": {"s": by_series}})["aggregations"]["s"]["buckets"]
    assert sorted((bucket["key"]["pod"], bucket["last"]["value"]) for bucket in buckets) == [
        (pod, max(point["sent"] for point in documents.values() if point["pod"] == pod))
        for pod in "abc"]


CHECKS = {"rows": check_rows, "types": check_types, "nested": check_nested, "sorted": check_sorted,
          "routed": check_routed, "series": check_series}


def check_indices(client, batches_of):
    client.post("/_refresh")
    for name, index in INDICES.items():
        documents = after(batches_of(index))
        if name != "series":
            assert {hit["_id"]: hit["_source"] for hit in hits(client, name)} == documents
        CHECKS[name](client, name, documents)


def messages(client, stream):
    return [hit["_source"]["message"] for hit in hits(client, stream, sort="@timestamp")]


def test_this_version_has_a_folder(trawl):
    assert (ROOT / "tests/data" / trawl("--version").stdout.split()[-1]).is_dir()


def test_documents_are_read_written_and_merged(folder, trawl):
    assert (checked := trawl("check", folder / "node")).returncode == 0, checked.stdout
    with stored_server(folder) as server:
        client = server.client
        check_indices(client, lambda index: [*index.flushed, index.logged])
        for name, index in INDICES.items():
            write(client, name, index.later)
            client.post(f"/{name}/_refresh")
            client.post(f"/{name}/_forcemerge", max_num_segments=1)
        assert len(client.get("/_cat/segments/rows", format="json")) == 1
        server.restart()
        check_indices(client, lambda index: [*index.flushed, index.logged, index.later])
    assert (checked := trawl("check", folder / "node")).returncode == 0, checked.stdout


def test_the_snapshot_is_restored(folder):
    shutil.rmtree(folder / "node")
    with stored_server(folder) as server:
        client = server.client
        client.put("/_snapshot/old", {"type": "fs", "settings": {"location": "repository"}})
        assert client.post("/_snapshot/old/_verify_integrity")["results"]["result"] == "pass"
        client.post("/_snapshot/old/first/_restore", {"include_global_state": True},
                    wait_for_completion=True)
        check_indices(client, lambda index: index.flushed)
        check_definitions(client, lambda index: index.flushed)


def check_definitions(client, batches_of):
    """Those that a snapshot holds too."""
    client.post("/_refresh")
    tagged = where(after(batches_of(INDICES["rows"])), lambda source: source["tag"] == "t1")
    assert found(client, "first-tag", {"match_all": {}}) == tagged
    assert client.post("/rows/_search/template", {"id": "by-tag", "params": {"tag": "t1"}}
                       )["hits"]["total"]["value"] == len(tagged)
    assert hits(client, "sorted", query={"ids": {"values": ["1"]}}, script_fields={
        "x": {"script": {"id": "tripled"}}})[0]["fields"] == {"x": [51]}
    for stream in ("events", "events-new"):
        client.post(f"/{stream}/_doc", {"@timestamp": "2020-01-03", "message": "new"}, refresh=True)
    assert messages(client, "events") == ["DAY 1", "DAY 2", "NEW"]
    assert messages(client, "events-new") == ["NEW"]
    lifecycle = client.get("/_data_stream/events/_lifecycle")["data_streams"][0]["lifecycle"]
    assert lifecycle["data_retention"] == CENTURY
    assert client.get("/_ilm/policy/keep")["keep"]["policy"]["phases"]["delete"][
        "min_age"] == CENTURY
    client.put("/old-1")
    assert client.get("/old-1")["old-1"]["settings"]["index"]["number_of_shards"] == "2"


def test_metadata_logins_and_marks_are_kept(folder):
    server = stored_server(folder)
    server.env["ELASTIC_PASSWORD"] = "not the stored one"
    with server:
        client = server.client
        check_definitions(client, lambda index: [*index.flushed, index.logged])
        assert client.get("/_cluster/settings", flat_settings=True)["persistent"][
            "search.max_buckets"] == "12345"
        assert client.get("/_slm/policy/yearly")["yearly"]["policy"]["repository"] == "saved"
        assert client.get("/_snapshot/saved/first")["snapshots"][0]["state"] == "SUCCESS"
        client.error(404, "GET", "/deleted")
        client.error(400, "GET", "/closed/_search")
        client.post("/closed/_open")
        assert client.ids("closed", q="asleep") == ["1"]

        seen = hits(server.connect_with(basic("reader")), "rows")
        assert seen and all(hit["_source"] == {"tag": "t2"} for hit in seen)
        by_key = server.connect_with("ApiKey " + (folder / "api_key").read_text())
        assert by_key.count("sorted") == client.count("sorted")
        by_key.error(403, "GET", "/rows/_search")
        assert client.get("/_connector/_secret/kept")["value"] == SECRET

        for connector in ("flushed", "logged"):
            job = client.post("/_connector/_sync_job", {"id": connector})["id"]
            job = client.get(f"/_connector/_sync_job/{job}", wait_for_completion=True)
            assert job["status"] == "completed"
            assert (job["skipped_document_count"], job["indexed_document_count"]) == (len(BOOKS), 0)
