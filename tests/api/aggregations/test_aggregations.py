"""Each aggregation and option against values worked out here. test_model.py covers random trees."""

import random
from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

FIELDS = {"tag": {"type": "keyword"}, "n": {"type": "long"}, "price": {"type": "double"},
          "when": {"type": "date"}, "ok": {"type": "boolean"}, "host": {"type": "ip"},
          "text": {"type": "text"}}
SHOP = [
    {"tag": "a", "n": 1, "price": 1.5, "when": "2024-01-15", "ok": True, "host": "10.0.0.2"},
    {"tag": ["a", "b", "a"], "n": [2, 2, 12], "price": 2.5, "when": "2024-01-31", "ok": False},
    {"tag": "a", "n": -3, "price": 8, "when": "2024-03-01", "ok": True, "host": "::1"},
    {"tag": "b", "n": 31, "price": 20, "when": "2024-04-02T06:00:00Z", "host": "10.0.0.2"},
    {"tag": "c", "text": "no numbers"},
    {"price": 4},
]


def aggregate(client, agg, index="shop", **body):
    reply = client.search(index, {"size": 0, "aggs": {"x": agg}, **body})
    assert reply["_shards"]["failed"] == 0, reply["_shards"]
    return reply["aggregations"]["x"]


def counts(result, key="key"):
    return [(bucket[key], bucket["doc_count"]) for bucket in result["buckets"]]


def refusal(client, agg, index="shop", status=400):
    error = client.error(status, "POST", f"/{index}/_search", {"size": 0, "aggs": {"x": agg}})
    return error["root_cause"][0]


@pytest.fixture
def shop(client):
    """Two segments, the first with a deleted document."""
    client.create("shop", FIELDS)
    client.load("shop", {0: SHOP[0], 1: SHOP[1], 2: SHOP[2], "gone": {"tag": "z", "n": 999}})
    client.delete("/shop/_doc/gone")
    client.load("shop", {n: SHOP[n] for n in (3, 4, 5)})
    return client


def test_metrics(shop):
    for name, options, value in [
        ("min", {}, -3), ("max", {}, 31), ("sum", {}, 45), ("avg", {}, 7.5),
        ("value_count", {}, 6), ("cardinality", {}, 5),
        ("min", {"missing": -9}, -9), ("sum", {"missing": 0.25}, 45.5),
        ("avg", {"missing": "1.5"}, 6), ("value_count", {"missing": 0}, 8),
        ("cardinality", {"missing": 0}, 6), ("cardinality", {"missing": 31}, 5),
        ("value_count", {"field": "tag"}, 6), ("cardinality", {"field": "tag"}, 3),
        ("cardinality", {"field": "host", "precision_threshold": 100}, 2),
        ("cardinality", {"field": "_id"}, 6), ("sum", {"field": "ok"}, 2),
        ("min", {"field": "none"}, None), ("max", {"field": "none"}, None),
        ("avg", {"field": "none"}, None), ("sum", {"field": "none"}, 0),
        ("cardinality", {"field": "none"}, 0), ("sum", {"field": "none", "missing": 2}, 12),
    ]:
        agg = {name: {"field": "n", **options}}
        assert aggregate(shop, agg)["value"] == value, agg
    assert aggregate(shop, {"stats": {"field": "price"}}) == {
        "count": 5, "min": 1.5, "max": 20, "avg": 7.2, "sum": 36}
    assert aggregate(shop, {"stats": {"field": "price"}}, query={"term": {"tag": "c"}}) == {
        "count": 0, "min": None, "max": None, "avg": None, "sum": 0}
    assert aggregate(shop, {"max": {"field": "when", "format": "yyyy/MM"}}) == {
        "value": 1712037600000, "value_as_string": "2024/04"}
    assert aggregate(shop, {"avg": {"field": "price", "format": "0.00"}, "meta": {"a": 1}}) == {
        "meta": {"a": 1}, "value": 7.2, "value_as_string": "7.20"}


def test_sums_keep_small_terms(client):
    client.create("shop", FIELDS)
    client.load("shop", [{"price": price, "tag": "a"} for price in [1e16, *[1] * 100, -1e16]])
    total = {"sum": {"field": "price"}}
    assert aggregate(client, total) == {"value": 100}
    nested = aggregate(client, {"terms": {"field": "_index"}, "aggs": {"total": total}})
    assert nested["buckets"] == [{"key": "shop", "doc_count": 102, "total": {"value": 100}}]


def test_percentiles(shop):
    def values(**options):
        return aggregate(shop, {"percentiles": {"field": "price", **options}})["values"]

    assert values() == pytest.approx(
        {"1.0": 1.54, "5.0": 1.7, "25.0": 2.5, "50.0": 4, "75.0": 8, "95.0": 17.6, "99.0": 19.52})
    assert values(percents=[100, 0, 62.5], keyed=False) == [
        {"key": 0, "value": 1.5}, {"key": 62.5, "value": 6}, {"key": 100, "value": 20}]
    assert values(percents=[50], missing=0, tdigest={"compression": 200}) == {"50.0": 3.25}
    assert values(percents=[50], field="none") == {"50.0": None}


def test_terms(shop):
    for options, expected in [
        ({}, [("a", 3), ("b", 2), ("c", 1)]),
        ({"size": 1, "execution_hint": "map", "collect_mode": "depth_first"}, [("a", 3)]),
        ({"min_doc_count": 2}, [("a", 3), ("b", 2)]),
        ({"missing": "bb"}, [("a", 3), ("b", 2), ("bb", 1), ("c", 1)]),
        ({"missing": "c"}, [("a", 3), ("b", 2), ("c", 2)]),
        ({"include": ["c", "b", "q"], "exclude": ["b"]}, [("c", 1)]),
        ({"order": {"_key": "desc"}, "size": 2}, [("c", 1), ("b", 2)]),
        ({"order": {"_count": "asc"}}, [("c", 1), ("b", 2), ("a", 3)]),
        ({"field": "n"}, [(-3, 1), (1, 1), (2, 1), (12, 1), (31, 1)]),
        ({"field": "price", "include": [2.5, 4]}, [(2.5, 1), (4, 1)]),
        ({"field": "host"}, [("10.0.0.2", 2), ("::1", 1)]),
        ({"field": "none"}, []),
        ({"field": "none", "missing": 7, "value_type": "long"}, [(7, 6)]),
    ]:
        assert counts(aggregate(shop, {"terms": {"field": "tag", **options}})) == expected, options
    assert aggregate(shop, {"terms": {"field": "ok", "size": 1,
                                      "show_term_doc_count_error": True}}) == {
        "doc_count_error_upper_bound": 0, "sum_other_doc_count": 1,
        "buckets": [{"key": 1, "key_as_string": "true", "doc_count": 2,
                     "doc_count_error_upper_bound": 0}]}
    with_empty = {"terms": {"field": "tag", "min_doc_count": 0}}
    assert counts(aggregate(shop, with_empty, query={"term": {"n": 31}})) == [
        ("b", 1), ("a", 0), ("c", 0)]


def test_terms_ordered_by_a_child(shop):
    children = {"top": {"max": {"field": "price"}}, "all": {"stats": {"field": "n"}},
                "mid": {"percentiles": {"field": "price", "percents": [50, 99.9]}},
                "good": {"filter": {"term": {"ok": True}},
                         "aggs": {"total": {"sum": {"field": "price"}}}}}
    for order, keys in [({"top": "desc"}, "bac"), ({"top": "asc"}, "cab"),
                        ({"all.sum": "desc"}, "bac"), ({"mid[99.9]": "desc"}, "bac"),
                        ({"mid.50": "asc"}, "abc"), ({"good>total": "asc"}, "bca"),
                        ([{"good": "asc"}, {"_key": "desc"}], "cba")]:
        result = aggregate(shop, {"terms": {"field": "tag", "order": order}, "aggs": children})
        assert "".join(key for key, _ in counts(result)) == keys, order


def test_terms_report_what_shards_cut(client):
    for index, tags in [("one", "aaabb"), ("two", "bbbbcc")]:
        client.create(index, FIELDS)
        client.load(index, [{"tag": tag} for tag in tags])
    terms = {"field": "tag", "size": 1, "show_term_doc_count_error": True}
    assert aggregate(client, {"terms": {**terms, "shard_size": 1}}, "one,two") == {
        "doc_count_error_upper_bound": 7, "sum_other_doc_count": 7,
        "buckets": [{"key": "b", "doc_count": 4, "doc_count_error_upper_bound": 3}]}
    assert counts(aggregate(client, {"terms": terms}, "one,two")) == [("b", 6)]
    frequent = {"terms": {"field": "tag", "min_doc_count": 3, "shard_min_doc_count": 3}}
    assert counts(aggregate(client, frequent, "one,two")) == [("b", 4), ("a", 3)]


def test_indices_with_different_types(client):
    for index, kind, values in [("whole", "long", [1, 2]), ("real", "double", [2, 2.5]),
                                ("words", "keyword", ["2"])]:
        client.create(index, {"v": {"type": kind}})
        client.load(index, [{"v": value} for value in values])
    terms = {"terms": {"field": "v"}}
    assert counts(aggregate(client, terms, "whole,real")) == [(2, 2), (1, 1), (2.5, 1)]
    assert "two different types" in refusal(client, terms, "whole,words")["reason"]


def test_histogram(shop):
    for options, expected in [
        ({}, [(-10, 1), (0, 2), (10, 1), (20, 0), (30, 1)]),
        ({"min_doc_count": 2}, [(0, 2)]),
        ({"offset": 2, "min_doc_count": 1}, [(-8, 2), (2, 1), (12, 1), (22, 1)]),
        ({"missing": 25, "hard_bounds": {"min": 10, "max": 29}}, [(10, 1), (20, 2)]),
        ({"interval": 40, "extended_bounds": {"min": -41, "max": 80}},
         [(-80, 0), (-40, 1), (0, 3), (40, 0), (80, 0)]),
        ({"order": {"_count": "desc"}}, [(0, 2), (-10, 1), (10, 1), (30, 1), (20, 0)]),
        ({"field": "price", "interval": 2.5, "min_doc_count": 1, "order": {"_key": "desc"}},
         [(20, 1), (7.5, 1), (2.5, 2), (0, 1)]),
        ({"field": "none"}, []),
    ]:
        agg = {"histogram": {"field": "n", "interval": 10, **options}}
        assert counts(aggregate(shop, agg)) == expected, options
    keyed = {"histogram": {"field": "price", "interval": 20, "keyed": True}}
    assert aggregate(shop, keyed)["buckets"] == {
        "0.0": {"key": 0, "doc_count": 4}, "20.0": {"key": 20, "doc_count": 1}}


def test_date_histogram(shop):
    month = {"calendar_interval": "month"}
    for options, expected in [
        (month, [("01-01", 2), ("02-01", 0), ("03-01", 1), ("04-01", 1)]),
        ({"calendar_interval": "1q"}, [("01-01", 3), ("04-01", 1)]),
        ({"calendar_interval": "week", "min_doc_count": 1},
         [("01-15", 1), ("01-29", 1), ("02-26", 1), ("04-01", 1)]),
        ({"fixed_interval": "30d"}, [("12-19", 1), ("01-18", 1), ("02-17", 1), ("03-18", 1)]),
        ({**month, "time_zone": "-01:00"}, [("01-01", 2), ("02-01", 1), ("03-01", 0),
                                            ("04-01", 1)]),
        ({**month, "offset": "+2d"}, [("01-03", 2), ("02-03", 1), ("03-03", 1)]),
        ({**month, "format": "yyyy-MM", "hard_bounds": {"min": "2024-02", "max": "2024-04"}},
         [("2024-03", 1)]),
        ({"calendar_interval": "1y", "format": "yyyy", "missing": "2023",
          "extended_bounds": {"max": "2024||+1y"}}, [("2023", 2), ("2024", 4), ("2025", 0)]),
    ]:
        agg = {"date_histogram": {"field": "when", "format": "MM-dd", **options}}
        assert counts(aggregate(shop, agg), "key_as_string") == expected, options
    keyed = {"date_histogram": {"field": "when", "calendar_interval": "year", "keyed": True}}
    start = "2024-01-01T00:00:00.000Z"
    assert aggregate(shop, keyed)["buckets"] == {
        start: {"key_as_string": start, "key": 1704067200000, "doc_count": 4}}


def load_ticks(client, start, minutes, count):
    ticks = [datetime.fromisoformat(start) + timedelta(minutes=minutes * n) for n in range(count)]
    client.create("shop", FIELDS)
    client.load("shop", [{"when": tick.isoformat()} for tick in ticks])
    return ticks


@pytest.mark.parametrize("zone, start, unit, expected", [
    ("Europe/Berlin", "2024-03-29T23:00Z", "day",
     [("30 00:00+01:00", 48), ("31 00:00+01:00", 46), ("01 00:00+02:00", 48)]),
    ("America/New_York", "2024-11-03T04:00Z", "day",
     [("03 00:00-04:00", 50), ("04 00:00-05:00", 48)]),
    ("America/New_York", "2024-11-03T05:00Z", "hour",
     [("03 01:00-04:00", 2), ("03 01:00-05:00", 2), ("03 02:00-05:00", 2)]),
    ("Europe/Berlin", "2024-03-31T00:00Z", "hour", [("31 01:00+01:00", 2), ("31 03:00+02:00", 2)]),
    ("Asia/Kolkata", "2024-01-01T00:00Z", "hour", [("01 05:00+05:30", 1), ("01 06:00+05:30", 2)]),
    # A day without a midnight, and a day that was skipped.
    ("America/Sao_Paulo", "2018-11-03T03:00Z", "day",
     [("03 00:00-03:00", 48), ("04 01:00-02:00", 46), ("05 00:00-02:00", 48)]),
    ("Pacific/Apia", "2011-12-29T10:00Z", "day", [("29 00:00-10:00", 48), ("31 00:00+14:00", 48)]),
])
def test_clock_changes(client, zone, start, unit, expected):
    load_ticks(client, start, 30, sum(count for _, count in expected))
    agg = {"date_histogram": {"field": "when", "calendar_interval": unit, "time_zone": zone,
                              "format": "dd HH:mmXXX"}}
    assert counts(aggregate(client, agg), "key_as_string") == expected


def test_local_days_and_months_over_two_years(client):
    ticks = load_ticks(client, "2022-01-01T00:00Z", 431, 2500)
    for zone in ["America/Havana", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Tehran"]:
        for unit, java, python in [("1d", "yyyy-MM-dd", "%Y-%m-%d"), ("1M", "yyyy-MM", "%Y-%m")]:
            expected = Counter(tick.astimezone(ZoneInfo(zone)).strftime(python) for tick in ticks)
            agg = {"date_histogram": {"field": "when", "calendar_interval": unit,
                                      "time_zone": zone, "format": java}}
            assert counts(aggregate(client, agg), "key_as_string") == list(expected.items()), agg


def test_ranges(shop):
    ranges = [{"from": 2, "to": 31}, {"to": 2}, {"key": "big", "from": 12}]
    assert aggregate(shop, {"range": {"field": "n", "ranges": ranges}})["buckets"] == [
        {"key": "*-2.0", "to": 2, "doc_count": 2},
        {"key": "2.0-31.0", "from": 2, "to": 31, "doc_count": 1},
        {"key": "big", "from": 12, "doc_count": 2}]
    keyed = {"range": {"field": "n", "ranges": ranges[2:], "keyed": True, "missing": 12}}
    assert aggregate(shop, keyed)["buckets"] == {"big": {"from": 12, "doc_count": 4}}
    dates = {"field": "when", "format": "yyyy-MM", "ranges": [{"to": "2024-02||+1M"}]}
    assert aggregate(shop, {"date_range": dates})["buckets"] == [
        {"key": "*-2024-03", "to": 1709251200000, "to_as_string": "2024-03", "doc_count": 2}]
    assert counts(aggregate(shop, {"date_range": {**dates, "time_zone": "-05:00"}})) == [
        ("*-2024-03", 3)]


def test_filters_and_missing(shop):
    a, b = {"term": {"tag": "a"}}, {"term": {"tag": "b"}}
    total = {"aggs": {"total": {"sum": {"field": "price"}}}}
    assert aggregate(shop, {"filter": b, **total}) == {"doc_count": 2, "total": {"value": 22.5}}
    assert aggregate(shop, {"missing": {"field": "n"}, **total}) == {
        "doc_count": 2, "total": {"value": 4}}
    for options, expected in [
        ({"filters": {"b": b, "a": a}}, {"a": {"doc_count": 3}, "b": {"doc_count": 2}}),
        ({"filters": {"a": a}, "other_bucket": True},
         {"a": {"doc_count": 3}, "_other_": {"doc_count": 3}}),
        ({"filters": {"b": b}, "other_bucket_key": "rest", "keyed": False},
         [{"key": "b", "doc_count": 2}, {"key": "rest", "doc_count": 4}]),
        ({"filters": [b, a]}, [{"doc_count": 2}, {"doc_count": 3}]),
    ]:
        assert aggregate(shop, {"filters": options})["buckets"] == expected, options


def test_typed_keys(shop):
    aggs = {"a": {"terms": {"field": "tag"}}, "b": {"terms": {"field": "n"}},
            "c": {"terms": {"field": "price"}}, "d": {"percentiles": {"field": "n"}},
            "e": {"avg": {"field": "n"}}}
    assert list(shop.search("shop", {"aggs": aggs}, typed_keys=True)["aggregations"]) == [
        "sterms#a", "lterms#b", "dterms#c", "tdigest_percentiles#d", "avg#e"]


def test_refusals_name_the_fault(shop):
    tag, n, when = {"field": "tag"}, {"field": "n"}, {"field": "when"}
    day = {**when, "calendar_interval": "day"}
    deep = {"max": n}
    for _ in range(64):
        deep = {"missing": n, "aggs": {"x": deep}}
    for agg, named in [
        ({"geo_bounds": n}, "geo_bounds"), ({}, "Missing definition"),
        ({"min": n, "max": n}, "two aggregation type"), (deep, "[64]"),
        ({"min": n, "aggs": {"y": {"max": n}}}, "sub-aggregations"),
        ({"missing": n, "aggs": {"a>b": {"max": n}}}, "a>b"),
        ({"sum": {}}, "field"), ({"geo_bounds": {"script": "1"}}, "script"),
        ({"sum": {**n, "colour": 1}}, "colour"), ({"sum": tag}, "keyword"),
        ({"sum": {**n, "missing": "many"}}, "many"), ({"sum": {**n, "missing": [1]}}, "missing"),
        ({"terms": {"field": "text"}}, "text"), ({"terms": {**tag, "size": 0}}, "size"),
        ({"terms": {**tag, "min_doc_count": -1}}, "minDocCount"),
        ({"terms": {**tag, "value_type": "long"}}, "value_type"),
        ({"terms": {**tag, "collect_mode": "fast"}}, "collect_mode"),
        ({"terms": {**tag, "order": {"nobody": "asc"}}}, "nobody"),
        ({"terms": {**tag, "order": {"_key": "up"}}}, "up"),
        ({"terms": {**tag, "order": {"s": "asc"}}, "aggs": {"s": {"stats": n}}}, "multi-value"),
        ({"terms": {**tag, "order": {"t": "asc"}}, "aggs": {"t": {"terms": n}}}, "multi-bucket"),
        ({"histogram": n}, "interval"), ({"histogram": {**n, "interval": -1}}, "interval"),
        ({"histogram": {**n, "interval": 1, "extended_bounds": {"min": 2, "max": 1}}},
         "extended_bounds"),
        ({"histogram": {**n, "interval": 1, "extended_bounds": {"min": 0},
                        "hard_bounds": {"min": 1}}}, "inside hard bounds"),
        ({"date_histogram": when}, "interval"),
        ({"date_histogram": {**when, "interval": "1d"}}, "interval"),
        ({"date_histogram": {**when, "calendar_interval": "2d"}}, "2d"),
        ({"date_histogram": {**when, "fixed_interval": "1M"}}, "1M"),
        ({"date_histogram": {**when, "fixed_interval": "0s"}}, "Zero"),
        ({"date_histogram": {**day, "fixed_interval": "1d"}}, "fixed_interval"),
        ({"date_histogram": {**day, "time_zone": "Mars/Base"}}, "Mars/Base"),
        ({"date_histogram": {**day, "offset": "soon"}}, "soon"),
        ({"range": n}, "ranges"), ({"range": {**n, "ranges": [{"gte": 1}]}}, "gte"),
        ({"date_range": {**when, "ranges": [{"to": "later"}]}}, "later"),
        ({"filter": {"nearly": {}}}, "nearly"), ({"filters": {"filters": {}}}, "empty"),
        ({"cardinality": {**n, "precision_threshold": -1}}, "precisionThreshold"),
        ({"percentiles": {**n, "percents": [101]}}, "101"),
        ({"percentiles": {**n, "percents": [5, 5]}}, "twice"),
        ({"percentiles": {**n, "hdr": {"digits": 2}}}, "digits"),
        ({"percentiles": {**n, "tdigest": {"compression": -1}}}, "compression"),
    ]:
        assert named in refusal(shop, agg)["reason"], agg


def test_too_many_buckets(start_server):
    with start_server(settings={"search.max_buckets": "20"}).connect() as client:
        client.create("shop", FIELDS, number_of_shards=2)
        client.load("shop", [{"n": n, "tag": f"t{n % 4}", "when": n * 10**9} for n in range(40)])
        for agg, buckets in [({"histogram": {"field": "n", "interval": 2}}, 20),
                             ({"terms": {"field": "n", "size": 20}}, 20),
                             ({"histogram": {"field": "n", "interval": 1, "min_doc_count": 2}}, 0)]:
            assert len(aggregate(client, agg)["buckets"]) == buckets
        for agg in [{"terms": {"field": "n", "size": 21}},
                    {"terms": {"field": "tag"},
                     "aggs": {"y": {"terms": {"field": "n", "size": 5}}}},
                    {"histogram": {"field": "n", "interval": 1e-300}},
                    {"histogram": {"field": "n", "interval": 9, "extended_bounds": {"max": 1e300}}},
                    {"date_histogram": {"field": "when", "fixed_interval": "1ms"}},
                    {"range": {"field": "n", "ranges": [{"to": n} for n in range(21)]}}]:
            assert refusal(client, agg)["type"] == "too_many_buckets_exception", agg


def test_many_shards_equal_one(client):
    rng = random.Random(1)
    documents = [{"tag": [f"t{rng.randrange(30)}" for _ in range(rng.randrange(3))],
                  "n": rng.randrange(10**6), "price": rng.randrange(10**5) / 8,
                  "when": 1700000000000 + rng.randrange(10**10)} for _ in range(6000)]
    for index, shards in [("one", 1), ("many", 5)]:
        client.create(index, FIELDS, number_of_shards=shards)
        for start in range(0, 6000, 2000):
            client.load(index, {n: documents[n] for n in range(start, start + 2000)})
    metrics = {"stats": {"stats": {"field": "price"}}, "ranks": {"percentiles": {"field": "n"}},
               "distinct": {"cardinality": {"field": "n", "precision_threshold": 100}}}
    terms = {"terms": {"field": "tag", "shard_size": 100, "order": {"stats.avg": "desc"}},
             "aggs": metrics}
    for agg in [*metrics.values(), terms,
                {"date_histogram": {"field": "when", "calendar_interval": "week",
                                    "time_zone": "Europe/Paris"}, "aggs": {"tags": terms}},
                {"histogram": {"field": "price", "interval": 999}, "aggs": metrics},
                {"range": {"field": "n", "ranges": [{"to": 5000}, {"from": 100}]},
                 "aggs": metrics}]:
        assert aggregate(client, agg, "many") == aggregate(client, agg, "one"), agg


def test_arrays_under_arrays_stay_within_the_budget(start_server):
    server = start_server(settings={"indices.breaker.single_request.limit": "16mb"})
    with server.connect() as client:
        for index, size in [("short", 300), ("long", 3000)]:
            client.create(index, FIELDS)
            client.load(index, [{"tag": [f"t{n:04}" for n in range(size)], "n": list(range(size))},
                                {"tag": "t0001", "n": 1}])
        pairs = {"terms": {"field": "tag", "size": 2},
                 "aggs": {"y": {"terms": {"field": "n", "size": 2}}}}
        for index in ("short", "long"):
            assert [counts(b["y"]) for b in aggregate(client, pairs, index)["buckets"]] == [
                [(1, 2), (0, 1)], [(0, 1), (1, 1)]]
        every_pair = {**pairs, "terms": {"field": "tag", "size": 3000}}
        assert refusal(client, every_pair, "long", 429)["type"] == "circuit_breaking_exception"
        # Nine million values pass through, which would be 72 MB if they were held at once.
        sums = {"terms": {"field": "tag", "size": 2, "order": {"y": "desc"}},
                "aggs": {"y": {"sum": {"field": "n"}}}}
        assert [bucket["y"]["value"] for bucket in aggregate(client, sums, "long")["buckets"]] == [
            4498501, 4498500]


def test_arrays_under_arrays_equal_a_plain_count(client):
    """Lengths on both sides of where a batch is cut, with repeats and absent fields."""
    rng = random.Random(2)

    def numbers():
        return [rng.randrange(150) for _ in range(rng.choices([0, 1, 3, 200], [9, 9, 9, 1])[0])]

    documents = [{"n": numbers(), "tag": [f"t{n}" for n in numbers()]} for _ in range(1500)]
    client.create("shop", FIELDS)
    for part in (range(1200), range(1200, 1500)):
        client.load("shop", {n: documents[n] for n in part})
    result = aggregate(client, {
        "terms": {"field": "tag", "missing": "none", "size": 200},
        "aggs": {"total": {"sum": {"field": "n", "missing": -1}},
                 "tags": {"value_count": {"field": "tag"}},
                 "tens": {"histogram": {"field": "n", "interval": 10, "min_doc_count": 1}}}})
    assert len(result["buckets"]) == 151
    for bucket in result["buckets"]:
        members = [d for d in documents if bucket["key"] in (d["tag"] or ["none"])]
        assert bucket["doc_count"] == len(members)
        assert bucket["total"]["value"] == sum(sum(d["n"] or [-1]) for d in members)
        assert bucket["tags"]["value"] == sum(len(set(d["tag"])) for d in members)
        tens = Counter(ten for d in members for ten in {n // 10 * 10 for n in d["n"]})
        assert counts(bucket["tens"]) == sorted(tens.items())
