"""Sorting, paging, totals and the shape of replies. test_model.py covers which documents match."""

import random

import pytest

from harness import ndjson, until

FIELDS = {"time": {"type": "long"}, "noise": {"type": "integer"}, "word": {"type": "keyword"},
          "price": {"type": "double"}, "text": {"type": "text"}}


def load_large(client, count, shards=1):
    """Several segments of several windows, with a clustered, a random and a sparse field."""
    rng = random.Random(count)
    documents = []
    for n in range(count):
        document = {"time": n // 3, "noise": rng.randrange(500), "word": f"w{rng.randrange(900)}",
                    "text": " ".join(rng.choices("abcdefgh", k=rng.randrange(1, 9)))}
        if rng.random() < 0.7:
            document["price"] = rng.randrange(10000) / 100
        documents.append(document)
    client.create("large", FIELDS, number_of_shards=shards)
    for part in (range(0, count * 3 // 4), range(count * 3 // 4, count)):
        client.load("large", {n: documents[n] for n in part})
    return documents


def sort_values(client, body):
    return [hit["sort"] for hit in client.search("large", body)["hits"]["hits"]]


def test_pruned_sorts_equal_a_full_sort(client):
    documents = load_large(client, 120_000)
    queries = [({"match_all": {}}, lambda d: True),
               ({"term": {"noise": 7}}, lambda d: d["noise"] == 7),
               ({"match": {"text": "a"}}, lambda d: "a" in d["text"]),
               ({"range": {"time": {"gte": 900, "lt": 21000}}}, lambda d: 900 <= d["time"] < 21000)]
    for query, matches in queries:
        matching = [document for document in documents if matches(document)]
        for field in ["time", "noise", "word", "price"]:
            for order in ["asc", "desc"]:
                present = sorted(([d[field], d["time"]] for d in matching if field in d),
                                 key=lambda values: values[1])
                present.sort(key=lambda values: values[0], reverse=order == "desc")
                body = {"query": query, "sort": [{field: order}, "time"], "size": 25}
                for total in [False, True, 10_000]:
                    assert sort_values(client, {**body, "track_total_hits": total}) == present[:25]
                middle = present[len(present) // 2]
                rest = present[len(present) - present[::-1].index(middle):]
                assert sort_values(client, {**body, "search_after": middle}) == rest[:25]


def test_totals_are_exact_up_to_the_limit(client):
    client.load("a", [{"n": n} for n in range(30)])
    query = {"range": {"n": {"gte": 10}}}
    for limit, total in [(True, (20, "eq")), (20, (20, "eq")), (19, (19, "gte"))]:
        hits = client.search("a", {"query": query, "track_total_hits": limit})["hits"]
        assert (hits["total"]["value"], hits["total"]["relation"]) == total
    assert "total" not in client.search("a", {"track_total_hits": False})["hits"]
    assert client.search("a", rest_total_hits_as_int=True)["hits"]["total"] == 30


def scroll_ids(client, page):
    ids = []
    while page["hits"]["hits"]:
        ids += [hit["_id"] for hit in page["hits"]["hits"]]
        page = client.post("/_search/scroll", {"scroll_id": page["_scroll_id"], "scroll": "1m"})
    return ids


@pytest.mark.parametrize("body", [
    {"sort": "_doc"}, {}, {"query": {"match": {"text": "a b c d e f g h"}}},
    {"sort": [{"word": "desc"}]}, {"sort": ["price"]}, {"sort": [{"_doc": "desc"}]},
])
def test_a_scroll_gives_each_document_once_whatever_is_written(client, body):
    load_large(client, 5000, shards=3)
    expected = client.ids("large", {**body, "size": 5000})
    page = client.search("large", {**body, "size": 333}, scroll="1m")
    client.bulk("large", [{"delete": {"_id": str(n)}} for n in range(0, 5000, 2)])
    client.post("/large/_forcemerge", max_num_segments=1)
    assert scroll_ids(client, page) == expected
    assert len(set(expected)) == 5000


def test_a_scroll_ends_when_cleared_or_expired(client):
    client.load("a", [{"n": 1}, {"n": 2}])
    cleared = client.search("a", size=1, scroll="1m")["_scroll_id"]
    assert client.delete("/_search/scroll", {"scroll_id": cleared})["num_freed"] == 1
    expired = client.search("a", size=1, scroll="10ms")["_scroll_id"]
    until(lambda: client.get("/a/_stats")["_all"]["total"]["search"]["open_contexts"] == 0)
    for scroll_id in [cleared, expired]:
        error = client.error(404, "POST", "/_search/scroll", {"scroll_id": scroll_id})
        assert error["root_cause"][0]["type"] == "search_context_missing_exception"


def test_missing_values_modes_and_formats(client):
    client.create("a", {"n": {"type": "integer"}, "k": {"type": "keyword"}, "d": {"type": "date"}})
    client.load("a", [{"n": [1, 9], "k": "m", "d": "2020-01-02"}, {"n": 4, "k": ["a", "z"]}, {}])

    def values(field, **options):
        hits = client.search("a", {"sort": [{field: options}]})["hits"]["hits"]
        return [hit["sort"][0] for hit in hits]

    assert values("n") == [1, 4, 2147483647]
    assert values("n", mode="avg", missing=0) == [0, 4, 5]
    assert values("k", order="desc", missing="_first") == [None, "z", "m"]
    assert values("k", missing="b") == ["a", "b", "m"]
    assert values("d", format="yyyy/MM") == ["2020/01", None, None]
    assert values("absent", unmapped_type="keyword") == [None] * 3
    assert values("_id", order="desc") == ["2", "1", "0"]
    assert "No mapping found" in str(client.error(400, "GET", "/a/_search", sort="absent"))


def test_several_indices_merge_by_value(client):
    client.create("whole", {"v": {"type": "long"}})
    client.create("real", {"v": {"type": "double"}})
    client.load("whole", {"1": {"v": 1}, "3": {"v": 3}})
    client.load("real", {"2": {"v": 2.5}, "4": {"v": 3.5}})
    assert client.ids("whole,real", sort="v:desc") == ["4", "3", "2", "1"]


@pytest.mark.parametrize("wanted, shown", [
    ("a.b", {"a": {"b": 1}}),
    ("x", {"x.y": 4}),
    (["*.c", "list.k"], {"a": {"c": 2}, "list": [{"k": 1}]}),
    ({"includes": ["a", "list"], "excludes": ["*.b", "list.*"]}, {"a": {"c": 2}, "list": [{}, {}]}),
    ("absent", {}),
])
def test_source_filtering(client, wanted, shown):
    client.load("a", [{"a": {"b": 1, "c": 2}, "list": [{"k": 1}, {"j": 2}], "x.y": 4}])
    assert client.search("a", {"_source": wanted})["hits"]["hits"][0]["_source"] == shown


def test_a_large_reply_is_streamed_whole(client):
    client.create("a", {"text": {"type": "keyword", "ignore_above": 1}})
    client.load("a", [{"n": n, "text": f"{n:05}" * 2000} for n in range(200)])
    for params in [{}, {"pretty": True}, {"filter_path": "hits.hits._source"}]:
        hits = client.search("a", {"size": 200, "sort": "n"}, **params)["hits"]["hits"]
        assert [hit["_source"]["text"] for hit in hits] == [f"{n:05}" * 2000 for n in range(200)]
    replies = client.post("/a/_msearch", ndjson([{}, {"size": 200}] * 12))["responses"]
    assert [len(reply["hits"]["hits"]) for reply in replies] == [200] * 12


def test_msearch_fails_only_the_bad_search(client):
    client.load("a", [{"n": 1}])
    lines = [{"index": "absent"}, {}, {"index": "a"}, {"sort": "absent"}, {"index": ["a"]}, {}]
    replies = client.post("/_msearch", ndjson(lines))["responses"]
    assert [reply["status"] for reply in replies] == [404, 400, 200]
    assert replies[2]["hits"]["total"]["value"] == 1


def test_a_failure_on_one_index_is_reported_beside_the_rest(client):
    client.load("has", [{"n": 1}])
    client.load("lacks", [{"m": 1}])
    reply = client.search("has,lacks", sort="n")
    assert len(reply["hits"]["hits"]) == 1
    assert [failure["index"] for failure in reply["_shards"]["failures"]] == ["lacks"]
    client.error(400, "GET", "/has,lacks/_search", sort="n", allow_partial_search_results=False)


def test_routing_picks_shards(client):
    client.create("a", number_of_shards=5)
    client.put("/a/_doc/1", {}, routing="nike", refresh=True)
    reply = client.search("a", routing="nike")
    assert (reply["_shards"]["total"], reply["hits"]["hits"][0]["_routing"]) == (1, "nike")
    assert client.ids("a", routing="1") == []


def test_a_common_word_passes_the_limit_of_the_total_only_by_its_visible_matches(client):
    client.load("words", {str(n): {"t": "a b" if n < 20 else "a" if n < 60 else "c"}
                          for n in range(80)})
    client.bulk("words", [{"delete": {"_id": str(n)}} for n in range(55, 60)], refresh=True)
    either, both = ({"match": {"t": {"query": "a b c", "minimum_should_match": least}}}
                    for least in (1, 2))
    optional = {"bool": {"must": {"term": {"t": "b"}}, "should": {"term": {"t": "a"}}}}
    for body, total in [({"query": either}, 75), ({"query": both}, 20), ({"query": optional}, 20),
                        ({"query": {"match": {"t": "a b"}}}, 55),
                        ({"query": either, "post_filter": {"term": {"t": "c"}}}, 20),
                        ({"query": {"match": {"t": "a b"}}, "min_score": 1}, 20)]:
        for limit in (10, total - 1, total):
            found = client.search("words", {**body, "track_total_hits": limit})["hits"]["total"]
            assert found == {"value": limit, "relation": "eq" if limit == total else "gte"}
