"""Aggregations of scripts, other scopes, range fields, addresses, chosen intervals and places."""

import math
from collections import Counter
from random import Random

import pytest

KEYWORD, LONG = {"type": "keyword"}, {"type": "long"}
PROPERTIES = {
    "n": LONG, "tags": LONG, "rare": LONG, "word": KEYWORD, "at": {"type": "date"},
    "ip": {"type": "ip"}, "spot": {"type": "geo_point"}, "span": {"type": "long_range"},
    "parts": {"type": "nested", "properties": {
        "size": LONG, "bits": {"type": "nested", "properties": {"value": LONG}}}}}
DAY = 86_400_000


def document(r, n):
    return {"n": n, "tags": r.sample(range(4), r.randrange(3)), "word": r.choice("abc"),
            "at": r.randrange(60 * DAY), "ip": f"10.{r.randrange(3)}.{r.randrange(200)}.1",
            "spot": [r.uniform(-180, 180), r.uniform(-85, 85)], **({} if n % 9 else {"rare": n}),
            "parts": [{"size": r.sample(range(5), 2),
                       "bits": [{"value": r.randrange(3)} for _ in range(r.randrange(3))]}
                      for _ in range(r.choice([0, 1, 5]))]}


DOCS = [document(Random(n), n) for n in range(2500)]


def fill(client, shards=1):
    client.create("things", PROPERTIES, number_of_shards=shards)
    for part in (DOCS[:2200], DOCS[2200:]):
        client.load("things", {str(doc["n"]): doc for doc in part})
    return client


@pytest.fixture(params=[1, 3])
def things(client, request):
    return fill(client, request.param)


def few(client, *documents):
    client.create("things", PROPERTIES)
    client.load("things", documents)


def run(client, aggregation, index="things", **body):
    return client.search(index, {"size": 0, "aggs": {"it": aggregation}, **body})[
        "aggregations"]["it"]


def refusal(client, aggregation):
    return str(client.error(400, "POST", "/things/_search", {"aggs": {"it": aggregation}}))


def counts(result):
    return {bucket["key"]: bucket["doc_count"] for bucket in result["buckets"]}


def under(parent, child):
    return {**parent, "aggs": {"it": child}}


def test_scripts_give_numbers_text_and_lists(things):
    assert run(things, {"sum": {"script": "doc['n'].value * 2"}})["value"] == 2500 * 2499
    tags = Counter(tag for doc in DOCS for tag in doc["tags"])
    assert counts(run(things, {"terms": {"script": "doc['tags']", "value_type": "long"}})) == tags
    assert counts(run(things, {"terms": {"script": "doc['tags']"}})) == {
        str(tag): count for tag, count in tags.items()}
    assert counts(run(things, {"terms": {"field": "word", "script": "_value + '!'"}})) == Counter(
        doc["word"] + "!" for doc in DOCS)
    assert counts(run(things, {"terms": {"field": "tags", "script": "_value % 2"}})) == Counter(
        parity for doc in DOCS for parity in {tag % 2 for tag in doc["tags"]})
    assert run(things, {"min": {"script": "null", "missing": 7}})["value"] == 7
    assert run(things, {"value_count": {"script": "['x', 'x', 'y']"}})["value"] == 7500
    exact = {"script": "9007199254740993L", "value_type": "long"}
    assert counts(run(things, {"terms": exact})) == {2**53 + 1: 2500}
    boosted = {"constant_score": {"filter": {"term": {"n": 4}}, "boost": 3}}
    assert run(things, {"sum": {"script": "_score"}}, query=boosted)["value"] == 3


def test_a_script_fails_only_for_documents_that_reach_it(client):
    fill(client)
    total, guard = {"sum": {"script": "doc['rare'].value"}}, {"exists": {"field": "rare"}}
    expected = sum(range(0, 2500, 9))
    assert run(client, total, query=guard)["value"] == expected
    assert run(client, under({"filter": guard}, total))["it"]["value"] == expected
    spans = {"range": {"script": "doc['rare'].value", "ranges": [{"to": 5}]}}
    everything = {"filter": {"match_all": {}}}
    endless = {"sum": {"script": "int i = 0; while (i >= 0) { i = 1; } return i;"}}
    for failing in (total, under(everything, total), under(everything, spans),
                    under(everything, endless)):
        assert "script_exception" in refusal(client, failing)


def test_global_ignores_the_query_but_not_an_alias(things):
    things.put("/things/_alias/some", {"filter": {"range": {"n": {"lt": 10}}}})
    for child in ({"sum": {"field": "n"}}, {"sum": {"script": "doc['n'].value"}}):
        for index, count in (("things", 2500), ("some", 10)):
            result = run(things, under({"global": {}}, child), index, query={"match_none": {}})
            assert (result["doc_count"], result["it"]["value"]) == (count, sum(range(count)))
    assert "top level" in refusal(things, under({"global": {}}, {"global": {}}))


def test_nested_levels_go_down_and_up_across_windows(things):
    roots = under({"reverse_nested": {}}, {"filter": {"term": {"word": "a"}}})
    values = under({"terms": {"field": "parts.bits.value"}}, roots)
    sizes = under({"terms": {"field": "parts.size"}},
                  under({"nested": {"path": "parts.bits"}}, values))
    tags = run(things, under({"terms": {"field": "tags"}},
                             under({"nested": {"path": "parts"}}, sizes)))["buckets"]
    assert len(tags) == 4
    for tag in tags:
        docs = [doc for doc in DOCS if tag["key"] in doc["tags"]]
        assert tag["it"]["doc_count"] == sum(len(doc["parts"]) for doc in docs)
        for size in tag["it"]["it"]["buckets"]:
            bits = [(doc["n"], bit["value"]) for doc in docs for part in doc["parts"]
                    if size["key"] in part["size"] for bit in part["bits"]]
            assert counts(size["it"]["it"]) == Counter(value for _, value in bits)
            for value in size["it"]["it"]["buckets"]:
                owners = {n for n, held in bits if held == value["key"]}
                assert value["it"]["doc_count"] == len(owners)
                assert value["it"]["it"]["doc_count"] == sum(
                    DOCS[n]["word"] == "a" for n in owners)
    script = {"sum": {"script": "doc['parts.size'].size()"}}
    assert run(things, under({"nested": {"path": "parts"}}, script))["it"]["value"] == 2 * sum(
        len(doc["parts"]) for doc in DOCS)
    assert run(things, under({"nested": {"path": "nothing"}}, roots))["it"]["doc_count"] == 0
    assert "inside a [nested]" in refusal(things, roots)


def test_addresses_and_pairs_of_filters(things):
    seconds = Counter(int(doc["ip"].split(".")[1]) for doc in DOCS)
    assert counts(run(things, {"ip_prefix": {"field": "ip", "prefix_length": 16}})) == {
        f"10.{second}.0.0": count for second, count in seconds.items()}
    spans = [{"mask": "10.1.0.0/16"}, {"to": "10.1.0.0"}, {"mask": "::/0"}]
    assert list(counts(run(things, {"ip_range": {"field": "ip", "ranges": spans}})).items()) == [
        ("*-10.1.0.0", seconds[0]), ("::/0", 2500), ("10.1.0.0/16", seconds[1])]
    filters = {name: {"term": {"tags": int(name)}} for name in "109"}
    assert counts(run(things, {"adjacency_matrix": {"filters": filters}})) == {
        key: sum(all(int(tag) in doc["tags"] for tag in key.split("&")) for doc in DOCS)
        for key in ("0", "0&1", "1")}
    assert "not supported" in refusal(things, {"ip_prefix": {"field": "word", "prefix_length": 8}})


def test_the_chosen_interval_is_the_shortest_that_fits(things):
    for buckets, interval, length in ((9, "7d", 7 * DAY), (60, "1d", DAY), (120, "12h", DAY // 2)):
        auto = {"auto_date_histogram": {"field": "at", "buckets": buckets}}
        result = run(things, under(auto, {"sum": {"field": "n"}}))
        assert result["interval"] == interval
        assert counts(result) == Counter(doc["at"] // length * length for doc in DOCS)
        assert sum(bucket["it"]["value"] for bucket in result["buckets"]) == sum(range(2500))
    zoned = {"field": "at", "time_zone": "Asia/Kathmandu"}
    for word in run(things, under({"terms": {"field": "word"}},
                                  {"auto_date_histogram": {**zoned, "buckets": 70}}))["buckets"]:
        assert word["it"]["buckets"] == run(
            things, {"date_histogram": {**zoned, "calendar_interval": "day"}},
            query={"term": {"word": word["key"]}})["buckets"]


def test_grids_and_rings_agree_with_the_formulas(things):
    def tile(lon, lat):
        y = (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2
        return f"12/{int((lon + 180) / 360 * 4096)}/{int(y * 4096)}"

    def kilometres(lon, lat):
        return 6371.0087714 * math.acos(math.cos(math.radians(lat)) * math.cos(math.radians(lon)))

    assert counts(run(things, {"geotile_grid": {"field": "spot", "precision": 12}})) == Counter(
        tile(*doc["spot"]) for doc in DOCS)
    rings = {"field": "spot", "origin": [0, 0], "unit": "km",
             "ranges": [{"to": 5000}, {"from": 3000, "to": 15000}]}
    distances = [kilometres(*doc["spot"]) for doc in DOCS]
    assert counts(run(things, {"geo_distance": rings})) == {
        "*-5000.0": sum(d < 5000 for d in distances),
        "3000.0-15000.0": sum(3000 <= d < 15000 for d in distances)}
    centre = run(things, {"geo_centroid": {"field": "spot"}})["location"]
    assert centre["lon"] == pytest.approx(sum(doc["spot"][0] for doc in DOCS) / 2500, abs=1e-6)


def test_places_at_the_edges(client):
    few(client, {"spot": [[170, 10], [171, 11]]}, {"spot": [-175, -90]}, {})
    for wrap, left, right in ((True, 170, -175), (False, -175, 171)):
        box = run(client, {"geo_bounds": {"field": "spot", "wrap_longitude": wrap}})["bounds"]
        assert box["top_left"] == pytest.approx({"lat": 11, "lon": left})
        assert box["bottom_right"] == pytest.approx({"lat": -90, "lon": right})
    grid = {"field": "spot", "precision": 1, "missing": [1, 1]}
    assert list(counts(run(client, {"geohash_grid": grid})).items()) == [
        ("x", 1), ("s", 1), ("0", 1)]
    across = {"top_left": [160, 5], "bottom_right": [-170, -89]}
    assert counts(run(client, {"geotile_grid": {**grid, "precision": 2, "bounds": across}})) == {
        "2/3/1": 1, "2/0/3": 1}
    assert run(client, {"geo_centroid": {"field": "absent"}}) == {"count": 0}


def test_a_range_counts_once_in_each_bucket_it_meets(client):
    few(client, {"span": [{"gte": 5, "lt": 20}, {"gte": 12, "lte": 30}]}, {"span": {"gte": 29}}, {})
    histogram = {"field": "span", "interval": 10}
    assert counts(run(client, {"histogram": {**histogram, "hard_bounds": {"max": 40}}})) == {
        0: 1, 10: 1, 20: 2, 30: 2, 40: 1}
    assert run(client, {"missing": {"field": "span"}})["doc_count"] == 1
    assert "too_many_buckets" in refusal(client, {"histogram": histogram})
    assert "not supported" in refusal(client, {"sum": {"field": "span"}})


def test_clusters_part_at_the_gaps(client):
    few(client, *({"n": start + n} for start in (0, 5000, 9000) for n in range(301)))
    clusters = {"variable_width_histogram": {"field": "n", "buckets": 3}}
    found = run(client, under(clusters, {"max": {"field": "n"}}))["buckets"]
    assert [(b["min"], round(b["key"]), b["max"], b["doc_count"], b["it"]["value"])
            for b in found] == [(n, n + 150, n + 300, 301, n + 300) for n in (0, 5000, 9000)]


def test_the_ends_of_a_range_are_rounded_as_half_floats_are(client):
    client.create("things", {"share": {"type": "half_float"}})
    client.load("things", [{"share": 0.1}])
    spans = {"field": "share", "ranges": [{"to": 0.1}, {"from": 0.1}]}
    assert counts(run(client, {"range": spans})) == {"*-0.1": 0, "0.1-*": 1}


def test_hard_bounds_cut_a_date_range_and_include_their_end(client):
    client.create("things", {"stay": {"type": "date_range"}})
    client.load("things", [{"stay": {"gte": DAY}}])
    days = {"field": "stay", "calendar_interval": "day", "hard_bounds": {"max": 2 * DAY}}
    assert counts(run(client, {"date_histogram": days})) == {DAY: 1, 2 * DAY: 1}


@pytest.mark.parametrize("shards", [1, 3])
def test_a_document_counts_once_in_a_joined_bucket(client, shards):
    r = Random(shards)
    docs = [{"n": n, "word": r.choice("ab"),
             "at": [start + r.randrange(r.choice([1000, DAY, 9 * DAY])) for _ in range(n % 5)]}
            for n in range(2500) for start in [r.randrange(50 * DAY)]]
    client.create("things", PROPERTIES, number_of_shards=shards)
    for part in (docs[:2200], docs[2200:]):
        client.load("things", {str(doc["n"]): doc for doc in part})

    def check(result, docs, start):
        starts = [bucket[start] for bucket in result["buckets"]]
        for bucket, low, high in zip(result["buckets"], starts, starts[1:] + [math.inf]):
            inside = [doc["n"] for doc in docs if any(low <= at < high for at in doc["at"])]
            assert (bucket["doc_count"], bucket["it"]["value"]) == (len(inside), sum(inside))
        assert len(starts) > 2

    for start, kind, options in [("key", "auto_date_histogram", {"buckets": 12}),
                                 ("key", "auto_date_histogram", {"buckets": 150}),
                                 ("min", "variable_width_histogram",
                                  {"shard_size": 9999 if shards > 1 else 40})]:
        agg = under({kind: {"field": "at", **options}}, {"sum": {"field": "n"}})
        check(run(client, agg), docs, start)
        for word in run(client, under({"terms": {"field": "word"}}, agg))["buckets"]:
            check(word["it"], [doc for doc in docs if doc["word"] == word["key"]], start)


def test_dates_in_order_get_the_interval_that_their_ends_ask_for(client):
    few(client, *({"n": n, "at": n * 20_000} for n in range(9000)))
    for low, high in [(0, 9000), (1000, 1030), (1023, 2049), (100, 5000), (1024, 4096)]:
        query = {"range": {"n": {"gte": low, "lt": high}}}
        for buckets in (1, 3, 40):
            agg = {"auto_date_histogram": {"field": "at", "buckets": buckets}}
            result = run(client, agg, query=query)
            assert sum(counts(result).values()) == high - low
            rows = run(client, under({"terms": {"script": "1"}}, agg), query=query)
            assert result == rows["buckets"][0]["it"]


def test_a_script_is_not_taken_for_the_same_where_its_inputs_differ(things):
    def terms(script, **options):
        return counts(run(things, {"terms": {"script": script, "size": 9999, **options}}))

    for script, model in [
        ("doc['word'].value == 'c' ? 'c' + doc['n'].value % 7 : doc['word'].value",
         lambda doc: f"c{doc['n'] % 7}" if doc["word"] == "c" else doc["word"]),
        ("doc['word'].value + doc['tags']", lambda doc: f"{doc['word']}{sorted(doc['tags'])}"),
        ("doc['word'].value == 'a' ? 'a' : '' + params._source.n % 3",
         lambda doc: "a" if doc["word"] == "a" else str(doc["n"] % 3)),
    ]:
        assert terms(script) == Counter(map(model, DOCS))
    assert terms("_value + doc['n'].value % 2", field="word") == Counter(
        f"{doc['word']}{doc['n'] % 2}" for doc in DOCS)
    for varying in ("Math.random()", "UUID.randomUUID()"):
        assert len(terms(f"doc['word'].value + {varying}")) == len(DOCS)
        assert len(terms(f"_value + {varying}", field="word")) == len(DOCS)


def test_too_many_inner_buckets_are_refused_before_their_memory_is_spent(start_server):
    client = start_server(settings={"indices.breaker.single_request.limit": "64mb"}).client
    few(client, *({"tags": list(range(n, n + 3000))} for n in range(5)))
    steps = {"histogram": {"field": "tags", "interval": 1}}
    assert "too_many_buckets" in refusal(client, under(steps, steps))
    outer = {"histogram": {"field": "tags", "interval": 30, "hard_bounds": {"min": 0, "max": 1}}}
    assert len(run(client, under(outer, steps))["buckets"][0]["it"]["buckets"]) == 3004
