"""Going by series gives the answers of a full scan, and of a plain index with the same points."""

import json
from random import Random

import pytest

START = 1_741_132_800_000
MINUTE = 60_000
SPAN = 600 * MINUTE
SKIPPING = "index.search.series_skipping"
PODS = [f"pod-{number:02}" for number in range(14)]
ZONES = ["east", "north", "west"]
TAGS = ["a", "b", "c", "d"]
DIMENSIONS = {"pod": "keyword", "zone": "keyword", "tag": "keyword", "port": "long"}


def create(client, name, time_type="date", shards=1, series=True):
    properties = {
        "@timestamp": {"type": time_type}, "load": {"type": "double"}, "rare": {"type": "long"},
        "state": {"type": "keyword"}, "dataset": {"type": "constant_keyword", "value": "pods"},
        **{field: {"type": kind, "time_series_dimension": series}
           for field, kind in DIMENSIONS.items()}}
    mode = {"mode": "time_series", "routing_path": ["pod"]} if series else {}
    client.put(f"/{name}", {"settings": {"number_of_shards": shards, **mode},
                            "mappings": {"properties": properties}})


def random_series(r):
    labels = {"pod": r.choice(PODS)}
    if r.random() < 0.8:
        labels["zone"] = r.choice(ZONES)
    if r.random() < 0.7:
        labels["tag"] = sorted(r.sample(TAGS, r.randint(1, 3)))
    if r.random() < 0.7:
        labels["port"] = r.choice([80, 443, 8080, 2 ** 40])
    return labels


def random_points(r):
    """Series come and go; some are scraped evenly, some with jitter or gaps."""
    points = []
    for labels in {json.dumps(s): s for s in (random_series(r) for _ in range(25))}.values():
        at, count = r.randrange(SPAN), r.choices([1, 3, 60, 300, 2500], [2, 2, 8, 5, 1])[0]
        step, jitter = r.choice([1000, 10_000, MINUTE]), r.choice([1, 1, 20, 100_000])
        for _ in range(count):
            at += step + r.randrange(jitter)
            points.append({"@timestamp": START + at, **labels, "load": r.randrange(-99, 999) / 8,
                           "state": r.choice(["up", "up", "down", "new"]),
                           **({"rare": r.sample(range(50), r.randint(1, 2))}
                              if r.random() < 0.2 else {})})
    late = r.choice([0, 0.3])
    return sorted(points, key=lambda p: p["@timestamp"] + SPAN * (r.random() < late))


def moment(r):
    return START + r.choice([r.randrange(SPAN), r.randrange(SPAN // MINUTE) * MINUTE])


def random_query(r, depth=0):
    def clauses():
        return [random_query(r, depth + 1) for _ in range(r.randint(1, 3))]

    def period():
        low, high = sorted([moment(r), moment(r)])
        return {"range": {"@timestamp": {r.choice(["gt", "gte"]): low, "format": "epoch_millis",
                                         r.choice(["lt", "lte"]): high}}}

    leaves = [
        period, period, period,
        lambda: {"term": {"zone": r.choice(ZONES)}},
        lambda: {"terms": {"pod": r.sample(PODS, 7)}},
        lambda: {"term": {"tag": r.choice(TAGS)}},
        lambda: {"wildcard": {"pod": f"*{r.randrange(4)}"}},
        lambda: {"range": {"port": {"gte": r.choice([100, 9000])}}},
        lambda: {"exists": {"field": r.choice(["zone", "tag", "port", "rare"])}},
        lambda: {"term": {"dataset": r.choice(["pods", "pods", "nodes"])}},
        lambda: {"match_all": {}},
        lambda: {"range": {"load": {"gt": r.randrange(120)}}},
        lambda: {"term": {"state": "up"}},
    ]
    compounds = [
        lambda: {"bool": {r.choice(["filter", "must"]): clauses()}},
        lambda: {"bool": {"filter": period(), "must_not": clauses()}},
        lambda: {"bool": {"should": clauses(), "minimum_should_match": r.randint(1, 2)}},
    ]
    return r.choice(compounds if depth < 2 and r.random() < 0.5 else leaves)()


def dimension(r):
    field = r.choice([*DIMENSIONS, "dataset"])
    missing = {"missing": 7 if field == "port" else r.choice(["b", "none"])}
    return {"field": field, **(missing if r.random() < 0.3 else {})}


def random_metric(r):
    newest = {"@timestamp": r.choice(["desc", "asc"])}
    return r.choice([
        {"cardinality": dimension(r)}, {"cardinality": dimension(r)},
        {"cardinality": {**dimension(r), "exact": True}},
        {"cardinality": {"field": r.choice(["state", "rare"])}},
        {r.choice(["stats", "sum", "min", "max", "avg"]): {"field": r.choice(["load", "rare"])}},
        {"stats": {"field": "rare", "missing": 3}},
        {"value_count": {"field": r.choice(["tag", "load", "rare", "port"])}},
        {"top_metrics": {"metrics": {"field": "@timestamp"}, "sort": newest,
                         "size": r.randint(1, 3)}},
    ])


def random_aggs(r, depth=0):
    def bucket():
        low, high = sorted([moment(r), moment(r)])
        return r.choice([
            {"date_histogram": {"field": "@timestamp", "min_doc_count": 1,
                                "fixed_interval": r.choice(["47m", "3h"] if depth else ["5m"])}},
            {"date_histogram": {"field": "@timestamp", "calendar_interval": "day",
                                "time_zone": "America/New_York", "offset": "2h"}},
            {"terms": {**dimension(r), "size": 50}},
            {"terms": {"field": r.choice(["state", "pod"]), "size": 50}},
            {"filter": random_query(r)},
            {"filters": {"filters": [random_query(r), random_query(r)], "other_bucket": True}},
            {"date_range": {"field": "@timestamp", "format": "epoch_millis",
                            "ranges": [{"to": high}, {"from": low}, {"from": low, "to": high}]}},
            {"range": {"field": "port", "ranges": [{"to": 444}, {"from": 100}]}},
            {"missing": {"field": r.choice(["zone", "tag"])}},
        ])

    return {f"a{i}": {**bucket(), "aggs": random_aggs(r, depth + 1)}
            if r.random() < (0.8, 0.4, 0.2, 0)[depth] else random_metric(r)
            for i in range(r.randint(1, 2))}


def load(client, name, points):
    lines = [line for point in points for line in ({"create": {}}, point)]
    assert not client.bulk(name, lines, refresh=True)["errors"]


def answer(client, name, body):
    reply = client.post(f"/{name}/_search", body)
    return reply["hits"]["total"], reply["aggregations"]


@pytest.mark.parametrize("seed", range(6))
def test_skipping_equals_scanning(client, seed):
    r = Random(seed)
    time_type = "date_nanos" if seed % 3 == 2 else "date"
    create(client, "series", time_type, shards=r.choice([1, 1, 2]))
    create(client, "plain", time_type, series=False)
    points = random_points(r)
    cuts = [0, *sorted(r.sample(range(1, len(points)), r.randrange(3))), len(points)]
    doomed = {"bool": {"should": [{"range": {"load": {"lt": -8}}}, {"term": {"pod": PODS[0]}}]}}
    for name in ("series", "plain"):
        for start, end in zip(cuts, cuts[1:]):
            load(client, name, points[start:end])
        if seed % 2:
            reply = client.post(f"/{name}/_delete_by_query", {"query": doomed}, refresh=True)
            assert reply["deleted"]

    bodies = [{"size": r.choice([0, 0, 3]), "track_total_hits": True, "query": random_query(r),
               "aggs": random_aggs(r)} for _ in range(40)]
    skipped = [answer(client, "series", body) for body in bodies]
    ways = [shard["searches"][0]["strategy"]["aggregating"] for body in bodies for shard in
            client.post("/series/_search", {**body, "profile": True})["profile"]["shards"]]
    assert {"series", "scan"} <= set(ways)
    client.put("/series/_settings", {SKIPPING: False})
    for body, found in zip(bodies, skipped):
        assert found == answer(client, "series", body), json.dumps(body)
        assert found == answer(client, "plain", body), json.dumps(body)


def test_profile_shows_what_was_skipped(client):
    create(client, "series")
    load(client, "series", [{"@timestamp": START + i * MINUTE, "pod": pod, "load": i}
                            for pod in PODS[:5] for i in range(600)])
    client.post("/series/_forcemerge", max_num_segments=1)
    client.post("/series/_refresh")

    def strategy(*filters):
        body = {"size": 0, "profile": True, "query": {"bool": {"filter": list(filters)}}, "aggs": {
            "by": {"date_histogram": {"field": "@timestamp", "fixed_interval": "1h"},
                   "aggs": {"pods": {"cardinality": {"field": "pod"}}}}}}
        shard, = client.post("/series/_search", body)["profile"]["shards"]
        return shard["searches"][0]["strategy"]

    late = {"range": {"@timestamp": {"gte": START + 90 * MINUTE}}}
    found = strategy(late, {"term": {"dataset": "pods"}}, {"terms": {"pod": PODS[:3]}})
    assert (found["aggregating"], found["series"], found["series_visited"]) == ("series", 5, 3)
    assert (found["documents_skipped"], found["documents_collected"]) == (3000, 3 * 510)

    found = strategy({"range": {"load": {"gte": 100}}})
    assert (found["aggregating"], found["series_visited"]) == ("scan", 5)
    for nothing in ({"term": {"dataset": "nodes"}}, {"range": {"@timestamp": {"lt": START}}}):
        assert strategy(nothing)["segments_skipped"] == found["segments"]

    client.put("/series/_settings", {SKIPPING: False})
    found = strategy(late)
    assert (found["aggregating"], found["series_visited"]) == ("scan", 0)
    assert found["documents_skipped"] == 0
