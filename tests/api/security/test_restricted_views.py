"""Document- and field-level security."""

import json
from itertools import islice

import pytest

from harness.client import ndjson
from harness.scenario.features import features_for
from harness.scenario.restricted import FromAfar, RestrictedScenario
from harness.secure import SecureCluster, SecureServer
from harness.waiting import until

# Only hidden documents and hidden fields hold this, and no request names it whole.
SECRET = "zebrafish"
KEYWORD, TEXT = {"type": "keyword"}, {"type": "text"}
PROPERTIES = {
    "team": KEYWORD, "tag": {**KEYWORD, "store": True}, "column": {**KEYWORD, "index": False},
    "body": {**TEXT, "fields": {"raw": KEYWORD}, "fielddata": True}, "n": {"type": "long"},
    "offer": {"type": "completion"}, "labels": {"type": "flattened"},
    "notes": {"type": "nested", "properties": {"word": KEYWORD, "private": KEYWORD}},
    "private": {**TEXT, "store": True, "fields": {"raw": KEYWORD}, "copy_to": "everything"},
    "everything": {**KEYWORD}, "nickname": {"type": "alias", "path": "private.raw"},
    "typed": {"type": "search_as_you_type"}, "hint": {"type": "completion"},
    "owner": {"properties": {"name": KEYWORD, "private": KEYWORD}},
    f"{SECRET}_count": {"type": "long", "ignore_malformed": True},
    "fixed": {"type": "constant_keyword", "value": SECRET},
}
HIDDEN_FIELDS = ["*private", "typed", "hint", "fixed", "*_count"]
BLUE = {"term": {"team": "blue"}}


def document(team, word, number):
    return {"team": team, "tag": word, "column": word, "body": f"{word} swims", "n": number,
            "offer": word, "labels": {"open": word, "private": SECRET}, "private": SECRET,
            "notes": [{"private": SECRET}, {"word": word, "private": SECRET}], "typed": SECRET,
            "hint": SECRET, "owner": {"name": word}, "owner.private": SECRET,
            f"{SECRET}_count": "many"}


VISIBLE = {"team": "blue", "tag": "zebu", "column": "zebu", "body": "zebu swims", "n": 0,
           "offer": "zebu", "labels": {"open": "zebu"}, "notes": [{}, {"word": "zebu"}],
           "owner": {"name": "zebu"}}


def role(names, query=BLUE, hidden=HIDDEN_FIELDS, privileges=("all",), **more):
    entry = {"names": names, "privileges": privileges, **({"query": query} if query else {})}
    if hidden:
        entry["field_security"] = {"grant": ["*"], "except": hidden}
    return {"indices": [entry], **more}


def fill(admin):
    """Even ids are visible. Those of `fresh` stay in the log."""
    for index, count in (("vault", 80), ("fresh", 2)):
        admin.create(index, PROPERTIES, number_of_shards=3, number_of_replicas=0,
                     refresh_interval=-1)
        admin.load(index, [document("red", SECRET, n) if n % 2 else document("blue", "zebu", n)
                           for n in range(count)], refresh=index == "vault")
    # The earlier version was visible, and is still in its segment.
    for team, word in (("blue", SECRET), ("red", SECRET)):
        admin.load("vault", {"revoked": document(team, word, -1)})


def script(source):
    return {"source": source}


def blurt(value):
    """Fails, quoting the value, on the document that has the secret there."""
    return script(f"def v = '' + {value}; if (v.contains('zebraf')) "
                  "throw new IllegalArgumentException(v); return 1")


def blurt_filter(value):
    return {"script": {"script": script(blurt(value)["source"] + " > 0")}}


def aggs(**aggregation):
    return {"size": 0, "aggs": {"a": aggregation}}


def terms_of(field, **options):
    return {"terms": {"field": field, **options}}


def in_notes(query, **options):
    return {"nested": {"path": "notes", "query": query, **options}}


def suggest(text, **suggester):
    return {"size": 0, "suggest": {"s": {"text": text, **suggester}}}


EVERY = {"size": 100, "_source": False}
TAG, NOTE = "doc['tag'].value", "doc['notes.word']"
FUZZY = {"fuzzy": {"body": "zebrafis"}}
SEARCHES = [
    {"size": 100},
    {"size": 100, "_source": ["*private", "owner", "labels.*"]},
    *({**EVERY, part: ["*"]} for part in ("fields", "stored_fields")),
    {**EVERY, "fields": [{"field": "*", "include_unmapped": True}]},
    *({**EVERY, part: [name]} for part in ("fields", "docvalue_fields")
      for name in ("labels", "labels.private", "nickname", "everything", "fixed", "_ignored")),
    *({**EVERY, "script_fields": {"s": {"script": script(source)}}} for source in (
        "params._source", "doc['private.raw']", "$('nickname', '')", "doc['labels.private']")),
    *({**EVERY, "sort": [{name: {"unmapped_type": "keyword"}}]}
      for name in ("tag", "private.raw", "nickname", "labels.private")),
    {**EVERY, "sort": {"_script": {"type": "number", "script": blurt(TAG)}}},
    {**EVERY, "sort": {"n": {"order": "desc"}}, "collapse": {"field": "tag"}},
    {**EVERY, "collapse": {"field": "n", "inner_hits": {"name": "i"}}},
    {**EVERY, "query": in_notes({"match_all": {}}, inner_hits={})},
    {**EVERY, "query": in_notes({"match_all": {}}, inner_hits={
        "_source": False, "fields": ["*"], "docvalue_fields": ["notes.private"]})},
    {**EVERY, "query": {"query_string": {"query": "zebraf*"}}, "highlight": {"fields": {"*": {}}}},
    {**EVERY, "query": {"prefix": {"private": "zeb"}}, "highlight": {"fields": {"private": {}}}},
    {**EVERY, "explain": True, "query": {"bool": {"should": [FUZZY, {"match_all": {}}]}}},
    *({**EVERY, "query": query} for query in (
        blurt_filter(TAG), blurt_filter("doc['private.raw']"), in_notes(blurt_filter(NOTE)),
        {"bool": {"must_not": {"bool": {"must_not": blurt_filter(TAG)}}}},
        {"bool": {"should": [blurt_filter(TAG), {"match": {"body": "swims"}}]}},
        {"dis_max": {"queries": [blurt_filter(TAG), {"match": {"body": "swims"}}]}},
        {"bool": {"should": [{"script_score": {"query": {"match_all": {}}, "script": blurt(TAG),
                                               "min_score": 0}}, {"match": {"body": "swims"}}]}},
        {"function_score": {"functions": [{"filter": blurt_filter(TAG), "weight": 2}]}},
        in_notes({"script_score": {"query": {"match_all": {}}, "script": blurt(NOTE)}}),
        {"script_score": {"query": {"match": {"body": "swims"}}, "script": blurt(TAG)}},
        {"terms_set": {"body": {"terms": ["swims"], "minimum_should_match_script": blurt(TAG)}}})),
    {**EVERY, "sort": {"notes.word": {"nested": {"path": "notes", "filter": blurt_filter(NOTE)}}}},
    *(aggs(**terms_of(name, min_doc_count=count)) for count in (0, 1) for name in (
        "tag", "column", "body", "body.raw", "private.raw", "everything", "nickname", "labels",
        "labels.open", "labels.private", "owner.private", "fixed", "_ignored")),
    {**aggs(**{"global": {}}, aggs={"t": terms_of("tag")}), "query": BLUE},
    aggs(nested={"path": "notes"}, aggs={"t": terms_of("notes.word", min_doc_count=0)}),
    aggs(nested={"path": "notes"}, aggs={"t": {"sum": {"script": blurt(NOTE)}}}),
    aggs(nested={"path": "notes"}, aggs={"t": {"filter": blurt_filter(NOTE)}}),
    aggs(filters={"filters": {"f": blurt_filter(TAG)}}),
    aggs(terms={"script": script(TAG), "min_doc_count": 0}),
    aggs(rare_terms={"field": "tag", "max_doc_count": 100}),
    aggs(composite={"sources": [{"t": terms_of("tag")}]}),
    aggs(top_hits={"size": 100}),
    aggs(top_metrics={"metrics": {"field": "tag"}, "sort": {"n": "desc"}}),
    aggs(scripted_metric={"init_script": "state.l = []", "combine_script": "state.l",
                          "map_script": "state.l.add(params._source)", "reduce_script": "states"}),
    {**aggs(significant_text={"field": "private", "min_doc_count": 1,
                              "background_filter": {"match_all": {}}, "percentage": {}})},
    suggest("zebrafis", term={"field": "body"}),
    suggest("zebrafis", term={"field": "private"}),
    suggest("zebrafis swims", phrase={"field": "body"}),
    *(suggest("zeb", completion={"field": name, "size": 100}) for name in ("offer", "hint")),
]
REQUESTS = [
    *(("GET", f"/{index}/{path}", None) for index in ("vault", "fresh") for path in (
        "_doc/0", "_doc/1", "_source/0", "_source/1", "_doc/0?stored_fields=*,_ignored",
        "_termvectors/1?fields=body", "_termvectors/0?fields=*")),
    ("GET", "/vault/_doc/1?realtime=false", None),
    ("POST", "/vault/_search?q=zebraf*", None),
    *(("POST", f"/{index}/_mget", {"ids": [str(n) for n in range(9)]})
      for index in ("vault", "fresh")),
    ("POST", "/vault/_mtermvectors?fields=*", {"ids": ["0", "1"]}),
    *(("POST", f"/vault/_explain/{id}?_source=true", {"query": FUZZY}) for id in (0, 1)),
    *(("POST", "/vault/_validate/query?rewrite=true&all_shards=true", {"query": query})
      for query in (
          FUZZY, {"fuzzy": {"private": "zebrafis"}}, {"match_phrase_prefix": {"body": "zeb"}},
          {"prefix": {"tag": {"value": "zeb", "rewrite": "top_terms_9"}}},
          {"prefix": {"column": {"value": "zeb", "rewrite": "top_terms_9"}}},
          {"terms": {"tag": {"index": "vault", "id": "1", "path": "tag"}}},
          {"terms": {"tag": {"index": "fresh", "id": "0", "path": "private"}}},
          {"more_like_this": {"fields": ["body"], "like": {"_id": "1"}, "min_term_freq": 1,
                              "min_doc_freq": 1}})),
    *(("GET", path, None) for path in (
        "/vault", "/vault/_mapping", "/vault/_mapping/field/*", "/vault/_field_caps?fields=*",
        "/_cluster/state/metadata/vault")),
    ("POST", "/vault/_update/0?_source=true", {"doc": {}}),
    ("POST", "/vault/_bulk?_source=true", ndjson([{"update": {"_id": "0"}}, {"doc": {}}])),
    ("POST", "/vault/_update_by_query", {"script": blurt("ctx._source")}),
    ("POST", "/_reindex", {"source": {"index": "vault"}, "dest": {"index": "vault-copy"},
                           "script": blurt("ctx._source")}),
    ("POST", "/_scripts/painless/_execute", {
        "script": blurt_filter("doc['fixed']")["script"]["script"], "context": "filter",
        "context_setup": {"index": "vault", "document": {}}}),
    ("POST", "/_ingest/vault/_simulate", {"docs": [{"_source": {}}]}),
]


def leaks(admin, reader, requests):
    """Also reports a request that would show nothing even to the administrator."""
    for method, path, body in requests:
        shown, known = (client.request(method, path, body) for client in (reader, admin))
        if SECRET.encode() in shown.body or shown.status >= 500:
            yield f"LEAK {path} {body}: {shown.body[:600]}"
        if SECRET.encode() not in known.body:
            yield f"shows nothing: {path} {body}: {known.body[:600]}"


def pages(client, index):
    """Of a scroll, and of a point in time."""
    first = client.search(index, {"size": 30}, scroll="1m")
    second = client.post("/_search/scroll", {"scroll_id": first["_scroll_id"]})
    point = client.post("/_search", {"size": 100, "pit": {"id": client.open_point_in_time(index)}})
    return [first["hits"]["hits"] + second["hits"]["hits"], point["hits"]["hits"]]


def check_pages(reader, index):
    for hits in pages(reader, index):
        assert sorted(hit["_source"]["n"] for hit in hits) == list(range(0, 80, 2))
        assert SECRET not in json.dumps(hits)


def check_secrecy(admin, reader):
    searches = [("POST", "/vault/_search", body) for body in SEARCHES]
    found = list(leaks(admin, reader, searches + REQUESTS))
    assert not found, "\n".join(found)
    check_pages(reader, "vault")
    for index in ("vault", "fresh"):
        assert reader.get(f"/{index}/_source/0") == VISIBLE
        assert [reader.request("HEAD", f"/{index}/{api}/{id}").status
                for api in ("_doc", "_source") for id in (0, 1)] == [200, 404, 200, 404]
    stored = reader.post("/vault/_async_search", {"size": 100}, wait_for_completion_timeout="1m")
    assert stored["response"]["hits"]["total"]["value"] == 40 and SECRET not in json.dumps(stored)
    copied = reader.post("/_reindex", {"source": {"index": "vault"}, "dest": {"index": "vault-2"}},
                         refresh=True, slices=2)
    assert copied["created"] == 40 and admin.get("/vault-2/_source/0") == VISIBLE


READER = {"r": role(["vault*", "fresh"], cluster=["all"])}


@pytest.fixture(scope="module")
def secure():
    with SecureServer() as server:
        fill(server.client)
        yield server


@pytest.fixture(scope="module")
def secure_cluster():
    with SecureCluster(2) as cluster:
        fill(cluster.client)
        yield cluster


def test_no_reply_holds_a_secret(secure):
    check_secrecy(secure.client, secure.as_key(READER))


def test_no_reply_of_a_cluster_holds_a_secret(secure_cluster):
    assert len({row["node"] for row in secure_cluster.client.get("/_cat/shards/vault",
                                                                 format="json")}) == 2
    check_secrecy(secure_cluster.client, secure_cluster.as_key(READER))


@pytest.fixture(scope="module")
def near(secure_cluster, tmp_path_factory):
    """Knows the cluster as `whole`, and by a key with limits as `part`."""
    far, settings, folder = secure_cluster.entry, {}, tmp_path_factory.mktemp("keys")
    limits = {name: v for name, v in role(["vault"])["indices"][0].items() if name != "privileges"}
    for alias, entry in (("whole", {"names": ["vault", "random-*"]}), ("part", limits)):
        (folder / alias).write_text(far.client.post("/_security/cross_cluster/api_key", {
            "name": alias, "access": {"search": [entry]}})["encoded"])
        settings |= {f"cluster.remote.{alias}.{name}": value for name, value in {
            "seeds": f"127.0.0.1:{far.transport_port}", "skip_unavailable": False,
            "credentials_file": folder / alias,
            "ssl.certificate_authorities": secure_cluster.transport_files / "ca.crt"}.items()}
    with SecureServer(settings=settings) as server:
        yield server


def remote_reader(near, local_role):
    return near.as_key({"r": {"remote_indices": [
        {**local_role["indices"][0], "clusters": ["whole"]}]}})


def test_no_reply_of_a_remote_cluster_holds_a_secret(near):
    requests = [("POST", "/{}:vault/_search", body) for body in SEARCHES] + [
        ("POST", "/{}:vault/_search?ccs_minimize_roundtrips=false", {"size": 100}),
        ("GET", "/{}:vault/_field_caps?fields=*", None)]
    by_role = remote_reader(near, role(["vault"], privileges=["read"]))
    for reader, alias in ((near.client, "part"), (by_role, "whole")):
        for method, path, body in requests:
            assert SECRET.encode() not in reader.request(method, path.format(alias), body).body
        check_pages(reader, f"{alias}:vault")
    assert SECRET in json.dumps(pages(near.client, "whole:vault"))


def compare(admin, reader_with, copier, seed, documents, reads):
    scenario = RestrictedScenario(seed, documents, reads, list(features_for("opensearch").values()))
    with reader_with(scenario.role) as reader:
        differences = list(islice(scenario.play(admin, reader, copier), 5))
    assert not differences, "\n".join(differences)


def test_answers_are_those_of_a_copy_of_what_is_visible(secure, client):
    compare(secure.client, lambda role: secure.as_key({"r": role}), client, 1, 200, 100)


def test_answers_of_a_cluster_are_those_of_a_copy(secure_cluster, client):
    compare(secure_cluster.client, lambda role: secure_cluster.as_key({"r": role}), client,
            3, 60, 50)


def test_answers_of_a_remote_cluster_are_those_of_a_copy(secure_cluster, near, client):
    compare(secure_cluster.client, lambda role: FromAfar(remote_reader(near, role), "whole"),
            client, 4, 60, 50)


def test_counts_and_statistics_leave_hidden_documents_out(secure):
    reader = secure.as_key(READER)
    assert reader.count("vault") == reader.count("vault", {"match": {"body": "swims"}}) == 40
    found = reader.search("vault", {"size": 0, "aggs": {
        "stats": {"stats": {"field": "n"}},
        "odd": {"significant_terms": {"field": "tag", "percentage": {}}}}})["aggregations"]
    assert found["stats"] == {"count": 40, "min": 0, "max": 78, "avg": 39, "sum": 1560}
    assert found["odd"]["bg_count"] == 40
    vector = reader.post("/vault/_termvectors", {
        "doc": {"body": f"{SECRET} swims zebu", "private": SECRET}, "term_statistics": True})
    assert sorted(vector["term_vectors"]) == ["body", "body.raw"]
    body = vector["term_vectors"]["body"]
    count = body["field_statistics"]["doc_count"]
    assert body["field_statistics"] == {"doc_count": count, "sum_doc_freq": 2 * count,
                                        "sum_ttf": 2 * count}
    assert {word: term.get("doc_freq") for word, term in body["terms"].items()} == {
        SECRET: None, "swims": count, "zebu": count}


def test_a_guess_is_not_confirmed(secure):
    reader = secure.as_key(READER)

    def answers(word):
        match = {"bool": {"should": [{"match": {"body": word}}, {"match": {"body": "swims"}}]}}
        replies = [
            reader.post("/vault/_explain/0", {"query": match}),
            reader.post("/vault/_validate/query", {"query": match}, rewrite=True),
            reader.search("vault", suggest(word, term={"field": "body"}))["suggest"],
            reader.post("/vault/_field_caps", {"index_filter": {"prefix": {"tag": word}}},
                        fields="n"),
            reader.post("/vault/_pit", {"index_filter": {"prefix": {"tag": word}}},
                        keep_alive="1s")["_shards"]]
        return json.dumps(replies).replace(word, "WORD")

    assert answers(SECRET) == answers("swordfish")


def test_what_cannot_be_filtered_is_refused_by_name(secure):
    reader = secure.as_key(READER)
    for words, method, path, body in [
            ("an update", "POST", "/vault/_update/0", {"doc": {}}),
            ("an update by query", "POST", "/vault/_update_by_query", None),
            ("changing the mapping", "PUT", "/vault/_mapping", {"properties": {}}),
            ("[profile]", "POST", "/vault/_search", {"profile": True}),
            *(("", "POST", f"/vault/_{api}/vault-3", {}) for api in ("clone", "shrink", "split"))]:
        reply = reader.request(method, path, body)
        assert reply.status in (400, 403) and words.encode() in reply.body
        assert b"level security" in reply.body, reply.body
    unanalyzed = reader.post("/vault/_analyze", {"field": "private.raw", "text": "a b"})
    assert unanalyzed == reader.post("/vault/_analyze", {"field": "absent", "text": "a b"})


def test_limits_hold_in_an_entry_that_may_not_read(secure):
    secure.client.put("/fresh/_alias/blue", {"filter": BLUE})
    whole = role(["fresh"], None, None, ["view_index_metadata"])
    for name, limited in (("fresh", role(["fresh"], BLUE, None, ["index"])),
                          ("fresh", role(["fresh"], None, privileges=["index"])),
                          ("blue", role(["blue"], None, None, ["index"]))):
        writer = secure.as_key({"limited": limited, "whole": whole})
        error = writer.error(400, "POST", f"/{name}/_update/1", {"doc": {}, "_source": True})
        assert "level security" in error["reason"]
    secure.client.delete("/fresh/_alias/blue")
    viewer = secure.as_key({"role": role(["vault"], privileges=["view_index_metadata"])})
    mapping = json.dumps(viewer.get("/vault/_mapping"))
    assert "team" in mapping and SECRET not in mapping


def test_deleting_by_query_spares_hidden_documents(secure):
    secure.client.create("chores", {"team": KEYWORD})
    secure.client.load("chores", [{"team": "blue"}, {"team": "red"}])
    secure.as_key({"r": role(["chores"])}).post(
        "/chores/_delete_by_query", {"query": {"match_all": {}}}, refresh=True)
    assert secure.client.ids("chores") == ["1"]


def test_roles_add_up_and_a_key_narrows_its_owner(secure):
    admin = secure.client
    admin.create("mail", {"to": KEYWORD, "at": {"type": "date"}})
    admin.load("mail", [{"to": "ann", "a": 1, "b": 1}, {"to": "sales", "a": 1, "b": 1},
                        {"to": "bob"}, {"to": "x", "at": "2001-01-01"}, {"at": "2999-01-01"}])

    def grant(query, *fields):
        return {"indices": [{"names": ["mail"], "privileges": ["read"], "query": query,
                             "field_security": {"grant": fields}}],
                "cluster": ["manage_own_api_key"]}

    roles = [grant({"template": {"source": {"term": {"to": "{{_user.username}}"}}}}, "a"),
             grant(json.dumps({"template": {"source": (
                 '{"terms": {"to": {{#toJson}}_user.metadata.lists{{/toJson}} }}')}}), "b"),
             grant({"template": {"source": {"term": {"to": "{{_user.full_name}}"}}}}),
             grant({"range": {"at": {"lt": "now"}}})]
    ann = secure.as_user("ann", *roles, metadata={"lists": ["sales"]},
                         full_name='"}},{"match_all":{}},{"term":{"to":"')

    def sources(client):
        found = {hit["_id"]: hit["_source"] for hit in client.search("mail")["hits"]["hits"]}
        got = client.post("/mail/_mget", {"ids": list("01234")})["docs"]
        assert found == {doc["_id"]: doc["_source"] for doc in got if doc["found"]}
        return found

    assert sources(ann) == {"0": {"a": 1, "b": 1}, "1": {"a": 1, "b": 1}, "3": {}}
    narrower = grant({"ids": {"values": ["1", "2"]}}, "b", "to")
    assert sources(secure.as_key({"r": narrower}, owner=ann)) == {"1": {"b": 1}}
    # Without her lists, one template gives no query at all.
    assert sources(secure.as_user("ann", *roles, metadata={})) == {}
    for failing in ({"range": {"at": {"lt": "never"}}}, blurt_filter("'zebraf'")):
        assert sources(secure.as_key({"r": grant(failing, "*")})) == {}


@pytest.mark.parametrize("limit, words", [
    ({"query": {"terms": {"a": {"index": "i", "id": "1", "path": "a"}}}}, "look-up"),
    ({"query": {"template": {"source": {"term": {"a": "{{{_user.email}}}"}}}}}, "unescaped"),
    ({"query": {"template": {"source": {"term": {"a": "{{#toJson}}a{{/toJson}}"}}}}}, "toJson"),
    ({"query": {"nonsense": {}}}, "nonsense"),
    ({"query": "{"}, "query"),
    ({"field_security": {"grant": ["/a.*/"]}}, "/a.*/"),
    ({"field_security": {"except": ["a"]}}, "grant")])
def test_a_role_that_cannot_work_is_refused(secure, limit, words):
    assert words in json.dumps(secure.client.error(400, "PUT", "/_security/role/bad", {
        "indices": [{"names": ["i"], "privileges": ["read"], **limit}]}))


@pytest.mark.parametrize("security, shown", [
    ({"grant": ["a.*"]}, {"a": {"b": 1, "c": [{"d": 1}, {"e": 1}]}, "a.f": 1, "a.": {"g": 1}}),
    ({"grant": ["a"]}, {}),
    ({"grant": ["a.*"], "except": ["a.c.d", "a.g", "a.f"]}, {"a": {"b": 1, "c": [{"e": 1}]}}),
    ({"grant": ["at", "tags"]}, {"at": {"lat": 1, "lon": 2}, "tags": {"x": 1, "y": 2}}),
    ({"grant": ["at", "tags"], "except": ["*.lat", "tags.x"]}, {"tags": {"y": 2}}),
    ({"grant": ["tags.x", "title.keyword"]}, {"tags": {"x": 1}}),
    ({"grant": []}, {})])
def test_patterns_choose_the_source(secure, security, shown):
    if secure.client.request("HEAD", "/shapes").status == 404:
        secure.client.create("shapes", {"at": {"type": "geo_point"}, "tags": {"type": "flattened"}})
        secure.client.load("shapes", [{
            "a": {"b": 1, "c": [{"d": 1}, {"e": 1}]}, "a.f": 1, "a.": {"g": 1}, "title": "t",
            "at": {"lat": 1, "lon": 2}, "tags": {"x": 1, "y": 2}}])
    reader = secure.as_key({"r": {"indices": [
        {"names": ["shapes"], "privileges": ["read"], "field_security": security}]}})
    assert reader.get("/shapes/_source/0") == shown
    for field, value, is_shown in [("tags.x", 1, "x" in shown.get("tags", {})),
                                   ("tags", 1, len(shown.get("tags", {})) == 2),
                                   ("title.keyword", "t", "title.keyword" in security["grant"])]:
        assert reader.count("shapes", {"term": {field: value}}) == is_shown


def test_a_hidden_routing_field_hides_the_routing(secure):
    secure.client.create("routed", {"private": KEYWORD}, number_of_shards=2,
                         routing_field="private")
    secure.client.load("routed", [{"private": SECRET}])
    assert list(leaks(secure.client, secure.as_key({"r": role(["routed"], None)}), [
        ("GET", "/routed/_doc/0?_source=false", None),
        ("GET", "/routed/_search?_source=false", None),
        ("POST", "/routed/_search", aggs(**terms_of("_routing")))])) == []


def test_keys_with_one_query_do_not_share_their_owners_matches(secure):
    secure.client.create("memos", {"team": KEYWORD, "grade": KEYWORD})
    secure.client.load("memos", [{"team": "blue", "grade": "low"},
                                 {"team": "red", "grade": "high"}])
    only_low = role(["memos"], {"bool": {"must_not": {"term": {"grade": "high"}}}}, None)
    for team, ids in (("blue", ["0"]), ("red", [])):
        owner = secure.as_user("ann", role(["memos"], {"term": {"team": team}}, None,
                                           cluster=["manage_own_api_key"]))
        assert secure.as_key({"r": only_low}, owner=owner).ids("memos") == ids


def test_time_series(secure):
    admin, dimension = secure.client, {**KEYWORD, "time_series_dimension": True}
    admin.create("points", {"team": dimension, "private": dimension, "host": dimension,
                            "note": TEXT, "v": {"type": "long", "time_series_metric": "gauge"}},
                 mode="time_series", routing_path=["team"], refresh_interval=-1)
    points = [{"@timestamp": f"2024-01-01T00:00:0{n}.000Z", "team": team, "host": host, "v": n,
               "private": SECRET, "note": SECRET}
              for n in range(5) for team, host in (("blue", "a"), ("red", SECRET))]
    items = admin.bulk("points", (line for p in points for line in ({"create": {}}, p)))["items"]
    shown, hidden = (f"/points/_source/{item['create']['_id']}" for item in items[:2])
    reader = secure.as_key({"r": role(["points*"], hidden=["private", "note"])})
    for _ in ("in the log", "in a segment"):
        assert reader.get(shown) == {"@timestamp": points[0]["@timestamp"], "team": "blue",
                                     "host": "a", "v": 0}
        assert reader.request("GET", hidden).status == 404
        admin.post("/points/_refresh")
    by_series = aggs(time_series={}, aggs={"v": {"sum": {"field": "v"}}})
    assert list(leaks(admin, reader, [("POST", "/points/_search", body) for body in (
        {}, by_series, aggs(**terms_of("host", min_doc_count=0)))])) == []
    refusal = reader.error(400, "POST", "/points/_search", by_series)
    assert "hides a dimension" in json.dumps(refusal)
    assert reader.search("points", aggs(**terms_of("_tsid")))["aggregations"]["a"]["buckets"] == []
    buckets = secure.as_key({"r": role(["points"], hidden=None)}).search(
        "points", by_series)["aggregations"]["a"]["buckets"]
    assert [(b["key"]["team"], b["v"]["value"]) for b in buckets.values()] == [("blue", 10)]
    reply = reader.request("POST", "/points/_downsample/points-2", {"fixed_interval": "1h"})
    assert reply.status in (400, 403) and b"level security" in reply.body


def test_searching_a_connector_as_one_identity(secure):
    admin = secure.client
    admin.put("/_connector/files", {"index_name": "files"})
    admin.create("files", {"_allow_access_control": {**TEXT, "fields": {"keyword": KEYWORD}}})
    admin.load("files", {"public": {}, "ann": {"_allow_access_control": ["user:1"]},
                         "team": {"_allow_access_control": ["user:2", "group:7"]},
                         "none": {"_allow_access_control": ["_nobody"]}})
    admin.load(".search-acl-filter-files", {"ann": {"query": {"template": {"params": {
        "access_control": ["user:1", "group:7"]}}}}})

    def key(**body):
        made = admin.post("/_connector/files/_api_key", body)
        assert made["expiration"]
        return secure.connect_with(f"ApiKey {made['encoded']}")

    ann = key(identity="ann")
    assert sorted(ann.ids("files")) == ["ann", "public", "team"]
    assert ann.request("GET", "/vault/_search").status == 403
    assert ann.request("PUT", "/files/_doc/1", {}).status == 403
    assert sorted(key(access_control=["user:2", "user"]).ids("files")) == ["public", "team"]
    assert key(access_control=[]).ids("files") == ["public"]
    brief = key(identity="ann", expiration="1ms")
    until(lambda: brief.request("GET", "/files/_search").status == 401)
    assert "bob" in admin.error(404, "POST", "/_connector/files/_api_key",
                                {"identity": "bob"})["reason"]
    admin.error(400, "POST", "/_connector/files/_api_key", {})

    def portal(**limits):
        return secure.as_user("portal", {
            "cluster": ["manage_own_api_key", "monitor_connector"],
            "indices": [{"names": ["files"], "privileges": ["read"], **limits}]})

    made = portal().post("/_connector/files/_api_key", {"access_control": ["user:1"]})
    visitor = secure.connect_with(f"ApiKey {made['encoded']}")
    assert sorted(visitor.ids("files")) == ["ann", "public"]
    portal(field_security={"grant": ["*"], "except": ["_allow_access_control"]})
    assert visitor.ids("files") == []
