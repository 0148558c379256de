"""Pipeline aggregations."""

import math

import pytest

# Day 3 is empty, and day 4 has no price.
SALES = [(1, "hat", 10), (1, "cap", 30), (2, "hat", 20), (4, 'a"b', None), (5, "cap", 70),
         (5, "hat", 10), (5, "bag", 20)]
TOTAL = {"total": {"sum": {"field": "price"}}, "mean": {"avg": {"field": "price"}}}
KINDS = {"terms": {"field": "kind"}, "aggs": TOTAL}


@pytest.fixture(name="run")
def run_fixture(client):
    client.create("s", {"day": {"type": "date"}, "kind": {"type": "keyword"},
                        "price": {"type": "long"}}, number_of_shards=2)
    client.load("s", [{"day": f"2030-01-0{day}", "kind": kind, "price": price}
                      for day, kind, price in SALES])
    return lambda aggs, **params: client.search(
        "s", {"size": 0, "aggs": aggs}, **params)["aggregations"]


def days(children, **options):
    return {"date_histogram": {"field": "day", "calendar_interval": "day", **options},
            "aggs": TOTAL | children}


def column(run, children, key="value"):
    return [bucket["p"][key] if "p" in bucket else "absent"
            for bucket in run({"d": days(children)})["d"]["buckets"]]


def test_each_bucket_gets_its_value(run):
    none = "absent"
    for kind, body, expected in [
        ("derivative", {}, [none, -20, None, None, 100]),
        ("derivative", {"gap_policy": "keep_values"}, [none, -20, -20, 0, 100]),
        ("derivative", {"buckets_path": "mean", "gap_policy": "insert_zeros"},
         [none, 0, -20, 0, 100 / 3]),
        ("derivative", {"buckets_path": "_count"}, [none, -1, -1, 1, 2]),
        ("cumulative_sum", {}, [40, 60, 60, 60, 160]),
        ("serial_diff", {"lag": 3}, [none, none, none, -40, 80]),
        ("moving_fn", {"window": 2, "script": "MovingFunctions.max(values)"},
         [None, 40, none, 40, 20]),
        ("moving_fn", {"window": 2, "shift": 1,
                       "script": "MovingFunctions.linearWeightedAvg(values)"},
         [40, 80 / 3, none, 20 / 3, 200 / 3]),
        ("moving_fn", {"window": 9, "shift": 9, "script": "values[0] = -1; return values[-1]"},
         [100, 100, none, 100, -1]),
        ("bucket_script", {"script": "params._value > 30 ? params._value : null"},
         [40, none, none, none, 100]),
        ("normalize", {"method": "percent_of_sum"}, [0.25, 0.125, None, 0, 0.625]),
        ("normalize", {"method": "rescale_0_100"}, [40, 20, None, 0, 100]),
        ("normalize", {"method": "mean"}, [0, -0.2, None, -0.4, 0.6]),
        ("normalize", {"method": "z-score"},
         [0, -20 / math.sqrt(1400), None, -40 / math.sqrt(1400), 60 / math.sqrt(1400)]),
    ]:
        found = column(run, {"p": {kind: {"buckets_path": "total", **body}}})
        assert found == pytest.approx(expected), (kind, body)


def test_a_unit_scales_a_derivative(run):
    hourly = {"p": {"derivative": {"buckets_path": "_count", "unit": "12h"}}}
    assert column(run, hourly, "normalized_value") == ["absent", -0.5, -0.5, 0.5, 1]


def test_sketches_merge_across_buckets(run):
    assert column(run, {"c": {"cardinality": {"field": "kind"}},
                        "p": {"cumulative_cardinality": {"buckets_path": "c"}}}) == [2, 2, 2, 3, 4]
    moving = {"q": {"percentiles": {"field": "price", "percents": [100]}},
              "p": {"moving_percentiles": {"buckets_path": "q", "window": 2}}}
    assert column(run, moving, "values") == [
        "absent", *({"100.0": value} for value in (30, 30, 20, None))]


def test_pipelines_wait_for_those_that_they_read(run):
    second = {"derivative": {"buckets_path": "first", "gap_policy": "keep_values"}}
    assert column(run, {"p": second, "first": {"derivative": {"buckets_path": "_count"}}}) == [
        "absent", "absent", 0, 2, 1]


def test_paths_choose_and_count_buckets(run):
    paths = {"hat": "kinds['hat']>total", "n": "kinds._bucket_count", "odd": "kinds['a\"b']._count"}
    script = {"buckets_path": paths, "gap_policy": "insert_zeros",
              "script": "params.hat + params.n / 10 + params.odd * 1000"}
    assert column(run, {"kinds": KINDS, "p": {"bucket_script": script}}) == pytest.approx(
        [10.2, 20.1, 0, 1000.1, 10.3])


def test_siblings_read_what_inner_pipelines_left(run):
    keep = {"bucket_selector": {"buckets_path": {"t": "total"}, "script": "params.t < 100"}}
    inner = {"filter": {"match_all": {}}, "aggs": {"d": days({"keep": keep}, keyed=True)}}
    found = run({"all": inner, "kinds": KINDS,
                 "max": {"max_bucket": {"buckets_path": "all>d>total", "format": "0.0"},
                         "meta": {"a": 1}},
                 "min": {"min_bucket": {"buckets_path": "kinds>_count"}},
                 "half": {"percentiles_bucket": {"buckets_path": "kinds>total", "percents": [50]}},
                 "stats": {"extended_stats_bucket": {"buckets_path": "kinds>total"}}},
                typed_keys=True)
    assert [key[:10] for key in found["filter#all"]["date_histogram#d"]["buckets"]] == [
        "2030-01-01", "2030-01-02", "2030-01-04"]
    assert found["bucket_metric_value#max"] == {
        "meta": {"a": 1}, "value": 40, "value_as_string": "40.0",
        "keys": ["2030-01-01T00:00:00.000Z"]}
    assert found["bucket_metric_value#min"] == {"value": 1, "keys": ['a"b', "bag"]}
    assert found["percentiles_bucket#half"] == {"values": {"50.0": 40}}
    assert found["extended_stats_bucket#stats"]["variance"] == 1400


@pytest.mark.parametrize("host", [
    KINDS, {"rare_terms": {"field": "kind", "max_doc_count": 9}},
    {"multi_terms": {"terms": [{"field": "kind"}, {"field": "price", "missing": 0}]}},
    {"composite": {"sources": [{"k": {"terms": {"field": "kind"}}}]}},
    {"range": {"field": "price", "ranges": [{"to": 15}, {"from": 15}]}},
])
def test_any_buckets_can_be_sorted(run, host):
    plain = run({"h": host | {"aggs": TOTAL}})["h"]
    order = {"bucket_sort": {"sort": [{"total": "desc"}], "size": 3}}
    expected = sorted(plain["buckets"], key=lambda bucket: -bucket["total"]["value"])[:3]
    assert run({"h": host | {"aggs": TOTAL | {"o": order}}})["h"] == plain | {"buckets": expected}
    by_key = {"h": host | {"aggs": {"o": {"bucket_sort": {"sort": {"_key": "desc"}}}}}}
    keys = [bucket["key"] for bucket in run(by_key)["h"]["buckets"]]
    assert keys == sorted((bucket["key"] for bucket in plain["buckets"]), reverse=True,
                          key=lambda key: list(key.values()) if isinstance(key, dict) else key)


@pytest.mark.usefixtures("run")
def test_refusals_name_the_fault(client):
    def derivative(path):
        return {"derivative": {"buckets_path": path}}

    chain = {f"p{n}": derivative(f"p{n + 1}") for n in range(300)} | {"p300": derivative("total")}
    for aggs, words in [
        (days({"p": derivative("p")}), "Cyclical dependency"),
        (days(chain), "may wait for each other"),
        (days({"p": derivative("lost")}), "No aggregation found for path [lost]"),
        (days({"p": derivative("total.max")}), "path not supported for [total]"),
        (days({"p": derivative("total[")}), "Invalid path element"),
        (days({"k": KINDS, "p": derivative("k>total")}), "[Object[]] at aggregation [k]"),
        (days({"p": derivative("total")}, min_doc_count=1), "must have min_doc_count of 0"),
        (days({"p": derivative("total") | {"aggs": TOTAL}}), "cannot define sub-aggregations"),
        (days({"p": {"derivative": {"buckets_path": "total", "lag": 1}}}), "unknown field [lag]"),
        (days({"p": {"avg_bucket": {"buckets_path": "total"}}}), "multi-bucket aggregation"),
        (days({"p": {"cumulative_cardinality": {"buckets_path": "_count"}}}), "a cardinality"),
        (days({"p": {"bucket_selector": {"buckets_path": {}, "script": "1"}}}), "a boolean"),
        (KINDS | {"aggs": {"p": derivative("_count")}}, "must have a histogram"),
    ]:
        assert words in str(client.error(400, "POST", "/s/_search", {"aggs": {"a": aggs}})), words


def test_moving_percentiles_see_just_their_window(client):
    client.load("steps", [{"n": n} for n in range(30) if n % 7])
    for window, shift in [(1, 0), (4, 1), (5, 3), (9, -2), (8, 12), (50, 1)]:
        inner = {"p": {"percentiles": {"field": "n", "percents": [0, 100]}},
                 "m": {"moving_percentiles": {"buckets_path": "p", "window": window,
                                              "shift": shift}}}
        body = {"aggs": {"h": {"histogram": {"field": "n", "interval": 1}, "aggs": inner}}}
        for bucket in client.search("steps", body)["aggregations"]["h"]["buckets"]:
            end = bucket["key"] + shift
            inside = [n for n in range(30) if n % 7 and end - window <= n < end]
            ends = [v for v in bucket.get("m", {}).get("values", {}).values() if v is not None]
            assert ends == inside[:1] + inside[-1:]
