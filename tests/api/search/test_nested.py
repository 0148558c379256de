"""Nested objects: their mapping, queries, sorts and inner hits."""

import random

import pytest

KEYWORD, INTEGER = {"type": "keyword"}, {"type": "integer"}
PROPERTIES = {"title": KEYWORD, "notes": {"type": "nested", "properties": {
    "by": KEYWORD, "stars": INTEGER, "text": {"type": "text"},
    "votes": {"type": "nested", "properties": {"weight": INTEGER}}}}}
POSTS = {
    "a": {"title": "x", "notes": [{"by": "ann", "stars": 1, "votes": [{"weight": 1}]}, None,
                                  {"by": "bob", "stars": 5,
                                   "votes": [{"weight": 2}, {"weight": 9}]}]},
    "b": {"title": "x", "notes": {"by": "ann", "stars": 4}},
    "c": {"title": "y"},
    "d": {"title": "y", "notes.by": "dot", "notes": [[{"by": "bob", "stars": [2, 8]}]]},
}


@pytest.fixture
def posts(client):
    client.create("posts", PROPERTIES)
    client.load("posts", POSTS)
    return client


def nested(query, path="notes", **options):
    return {"nested": {"path": path, "query": query, **options}}


def found(client, query, index="posts"):
    return "".join(sorted(client.ids(index, {"query": query})))


def by(name):
    return {"term": {"notes.by": name}}


def at_least(field, value):
    return {"range": {field: {"gte": value}}}


def both(*clauses):
    return {"bool": {"filter": list(clauses)}}


def test_clauses_must_hold_of_one_object(posts):
    assert found(posts, nested(both(by("ann"), at_least("notes.stars", 4)))) == "b"
    assert found(posts, both(nested(by("ann")), nested(at_least("notes.stars", 5)))) == "a"
    assert found(posts, by("ann")) == ""
    assert found(posts, {"bool": {"must_not": nested({"match_all": {}})}}) == "c"
    heavy = nested(at_least("notes.votes.weight", 9), "notes.votes")
    assert found(posts, heavy) == "a"
    assert found(posts, nested(both(by("bob"), heavy))) == "a"
    assert found(posts, nested(both(by("ann"), heavy))) == ""


def test_objects_have_the_id_of_their_root(posts):
    assert found(posts, nested(both(by("ann"), {"ids": {"values": ["b", "d"]}}))) == "b"
    assert found(posts, nested({"term": {"_id": "a"}}, "notes.votes")) == "a"


@pytest.mark.parametrize("mode, score", [("avg", 3), ("sum", 6), ("min", 2), ("max", 4),
                                         ("none", 0)])
def test_score_modes(posts, mode, score):
    steps = [{"constant_score": {"filter": by(name), "boost": boost}}
             for name, boost in (("ann", 1), ("bob", 2))]
    query = nested({"bool": {"should": steps}}, score_mode=mode, boost=2)
    hits = posts.search("posts", {"query": query})["hits"]["hits"]
    assert {hit["_id"]: hit["_score"] for hit in hits}["a"] == score


def test_parents_and_objects_that_span_windows(client):
    client.create("many", PROPERTIES)
    stars = {str(n): [(n + k) % 97 for k in range(3000 if n == 1023 else n % 4)]
             for n in range(2500)}
    client.load("many", {id: {"notes": [{"stars": s} for s in own]} for id, own in stars.items()})
    body = {"query": nested(at_least("notes.stars", 95), score_mode="sum"), "size": 2500}
    counts = {id: sum(s >= 95 for s in own) for id, own in stars.items()}
    assert {hit["_id"]: hit["_score"] for hit in client.search("many", body)["hits"]["hits"]} == {
        id: count for id, count in counts.items() if count}
    key = {"notes.stars": {"mode": "sum", "order": "desc", "nested": {"path": "notes"}}}
    hits = client.search("many", {"sort": [key]})["hits"]["hits"]
    assert [hit["sort"][0] for hit in hits] == sorted(map(sum, stars.values()))[:-11:-1]


def test_inclusion_and_copies(client):
    votes = {"type": "nested", "include_in_parent": True, "include_in_root": True,
             "properties": {"why": {"type": "text", "copy_to": ["all"]}, "weight": INTEGER}}
    properties = {"all": {"type": "text"}, "notes": {
        "type": "nested", "include_in_parent": True, "properties": {"votes": votes}}}
    client.create("posts", properties)
    assert client.get("/posts/_mapping")["posts"]["mappings"]["properties"] == properties
    client.load("posts", {"a": {"notes": {"votes": [{"why": "red fox", "weight": 2},
                                                    {"why": "grey owl", "weight": 3}]}}})
    for phrase, ids in ("red fox", "a"), ("grey owl", "a"), ("fox grey", ""), ("red owl", ""):
        for field in "all", "notes.votes.why":
            assert found(client, {"match_phrase": {field: phrase}}) == ids
        assert found(client, nested({"match_phrase": {"notes.votes.why": phrase}})) == ids
    total = {"aggs": {"total": {"sum": {"field": "notes.votes.weight"}}}}
    assert client.search("posts", total)["aggregations"]["total"]["value"] == 5


@pytest.mark.parametrize("options, steps, values", [
    ({}, {}, {"a": 1, "d": 2, "b": 4}),
    ({"mode": "median"}, {}, {"a": 3, "b": 4, "d": 5}),
    ({"mode": "max"}, {"max_children": 1}, {"a": 1, "b": 4, "d": 8}),
    ({"missing": 3}, {"filter": by("bob")}, {"d": 2, "b": 3, "c": 3, "a": 5}),
])
def test_sort(posts, options, steps, values):
    key = {"notes.stars": {**options, "nested": {"path": "notes", **steps}}}
    hits = posts.search("posts", {"sort": [key], "size": len(values)})["hits"]["hits"]
    assert [(hit["_id"], hit["sort"][0]) for hit in hits] == list(values.items())


def inner(client, query, name="notes", **body):
    hits = client.search("posts", {"query": query, **body})["hits"]["hits"]
    return {hit["_id"]: hit["inner_hits"][name]["hits"] for hit in hits}


def test_inner_hits_show_each_object_and_its_place(posts):
    hits = inner(posts, nested({"match_all": {}}, inner_hits={}))
    assert [(hit["_id"], hit["_nested"]["offset"], hit["_source"]) for hit in hits["d"]["hits"]
            ] == [("d", 0, {"by": "dot"}), ("d", 1, {"by": "bob", "stars": [2, 8]})]
    options = {"name": "n", "sort": [{"notes.stars": "desc"}], "from": 1, "_source": "notes.by"}
    assert inner(posts, nested({"match_all": {}}, inner_hits=options), "n")["a"] == {
        "total": {"value": 2, "relation": "eq"}, "max_score": None,
        "hits": [{"_index": "posts", "_id": "a", "_nested": {"field": "notes", "offset": 0},
                  "_score": None, "_source": {"by": "ann"}, "sort": [1]}]}


def test_scripts_read_the_source_of_the_root_or_of_the_inner_hit(posts):
    assert found(posts, nested({"script": {"script": "params._source.title == 'y'"}})) == "d"
    query = nested({"script": {"script": "params._source.title == 'x'"}}, "notes.votes")
    assert found(posts, query) == "a"
    shown = {"script_fields": {"by": {"script": "params._source.notes.by"}}}
    query = both({"ids": {"values": "a"}}, nested({"match_all": {}}, inner_hits=shown))
    [hit] = posts.search("posts", {"query": query})["hits"]["hits"]
    assert [each["fields"]["by"] for each in hit["inner_hits"]["notes"]["hits"]["hits"]] \
        == [["ann"], ["bob"]]


def test_inner_hits_within_inner_hits(posts):
    heavy = nested(at_least("notes.votes.weight", 9), "notes.votes", inner_hits={})
    [note] = inner(posts, nested(heavy, inner_hits={}))["a"]["hits"]
    [vote] = note["inner_hits"]["notes.votes"]["hits"]["hits"]
    assert vote["_source"] == {"weight": 9}
    assert vote["_nested"] == {"field": "notes", "offset": 1,
                               "_nested": {"field": "votes", "offset": 1}}
    assert inner(posts, heavy, "notes.votes")["a"]["hits"] == [vote]


def test_inner_hits_stand_beside_those_of_a_collapse(posts):
    collapse = {"field": "title", "inner_hits": {"name": "group"}}
    body = {"query": nested(by("ann"), inner_hits={}), "collapse": collapse, "sort": ["title"]}
    assert list(posts.search("posts", body)["hits"]["hits"][0]["inner_hits"]) == ["notes", "group"]


@pytest.mark.parametrize("body, words", [
    ({"query": nested(by("a"), "title")}, "failed to find nested object under path [title]"),
    ({"query": nested(nested(by("a")), "notes.votes")}, "is not inside"),
    ({"query": nested(by("a"), score_mode="total")}, "[total]"),
    ({"query": nested(by("a"), inner_hits={"size": 101})}, "index.max_inner_result_window"),
    ({"query": both(*[nested(by("a"), inner_hits={})] * 2)}, "already contains an entry"),
    ({"sort": ["notes.stars"]}, "mandatory to set the [nested] option"),
])
def test_bad_searches(posts, body, words):
    assert words in posts.error(400, "POST", "/posts/_search", body)["root_cause"][0]["reason"]


def test_an_unmapped_path_may_be_ignored(posts):
    assert found(posts, nested(by("a"), "other", ignore_unmapped=True, inner_hits={})) == ""


@pytest.mark.parametrize("properties, words", [
    ({"notes": {"type": "object"}}, "can't merge a non-nested mapping"),
    ({"notes": {"type": "nested", "include_in_root": True}}, "can't be updated"),
    ({"copy": {**KEYWORD, "copy_to": "notes.by"}}, "Illegal combination"),
    ({f"n{n}": {"type": "nested"} for n in range(99)}, "Limit of nested fields [100]"),
])
def test_bad_mappings(posts, properties, words):
    error = posts.error(400, "PUT", "/posts/_mapping", {"properties": properties})
    assert words in error["reason"]


def test_replay_keeps_objects_whole_whatever_has_changed_since(start_server):
    server = start_server()
    notes = {"type": "nested", "dynamic": False, "properties": {"by": KEYWORD, "stars": INTEGER}}
    server.client.create("posts", {"notes": notes})
    post = {"notes": [{"by": "ann", "late": "no number", "stars": 1}, {"by": "bob", "stars": 2}]}
    server.client.load("posts", {"a": post, "b": post})
    server.client.delete("/posts/_doc/b")
    server.client.put("/posts/_mapping", {"properties": {"notes.late": INTEGER}})
    for limit in "nested_objects", "array_objects":
        server.client.put("/posts/_settings", {f"index.mapping.{limit}.limit": 1})
        assert limit in server.client.error(400, "PUT", "/posts/_doc/c",
                                            {"notes": [{}, {}]})["reason"]
    server.kill()
    server.start()
    assert found(server.client, nested(both(by("ann"), at_least("notes.stars", 1)))) == "a"
    assert server.client.count("posts") == 1
    assert server.client.get("/_cat/indices/posts", format="json")[0]["docs.count"] == "3"


def test_inner_totals_may_be_numbers(posts):
    heavy = nested(at_least("notes.votes.weight", 9), "notes.votes", inner_hits={})
    found = posts.search("posts", {"query": nested(heavy, inner_hits={})},
                         rest_total_hits_as_int=True)
    notes = {hit["_id"]: hit for hit in found["hits"]["hits"]}["a"]["inner_hits"]["notes"]["hits"]
    votes = notes["hits"][0]["inner_hits"]["notes.votes"]["hits"]
    assert (notes["total"], votes["total"]) == (1, 1)


def test_a_filter_finds_the_parents_of_many_objects(client):
    r = random.Random(3)
    counts = r.choices([0, 1, 2, 5, 70], [8, 8, 8, 4, 1], k=2600)
    counts[1023] = 2500
    parts = [[r.randrange(400) for _ in range(count)] for count in counts]
    client.create("kits", {"parts": {"type": "nested", "properties": {"n": {"type": "integer"}}}})
    client.load("kits",
                {str(at): {"parts": [{"n": n} for n in own]} for at, own in enumerate(parts)})
    client.post("/kits/_forcemerge", max_num_segments=1)
    for low, high in [(0, 399), (0, 200), (390, 399), (7, 8), (5, 5)]:
        nested = {"path": "parts", "query": {"range": {"parts.n": {"gte": low, "lte": high}}}}
        found = client.ids("kits", {"query": {"bool": {"filter": {"nested": nested}}},
                                    "size": 3000})
        assert sorted(map(int, found)) == [
            at for at, own in enumerate(parts) if any(low <= n <= high for n in own)]
