"""`time_series`, `rate`, and exact `cardinality`."""

import json
from random import Random

import pytest

START = 1_741_132_800_000
HOUR = 3_600_000
PROPERTIES = {
    "@timestamp": {"type": "date"},
    "pod": {"type": "keyword", "time_series_dimension": True},
    "port": {"type": "long", "time_series_dimension": True},
    "ip": {"type": "ip", "time_series_dimension": True},
    "sent": {"type": "long", "time_series_metric": "counter"},
}
BY_SERIES = {"time_series": {"keyed": False}}


def create(client, name, shards=1):
    client.put(f"/{name}", {"mappings": {"properties": PROPERTIES}, "settings": {
        "mode": "time_series", "routing_path": ["pod"], "number_of_shards": shards}})


def load(client, name, points):
    lines = [line for point in points for line in ({"create": {}}, point)]
    assert not client.bulk(name, lines, refresh=True)["errors"]


def run(client, name, agg):
    return client.post(f"/{name}/_search", {"size": 0, "aggs": {"a": agg}})["aggregations"]["a"]


def refusal(client, name, agg):
    return json.dumps(client.error(400, "POST", f"/{name}/_search", {"aggs": {"a": agg}}))


def test_a_series_is_keyed_by_its_dimensions(client):
    create(client, "one")
    for at in (START, START + 1):
        load(client, "one", [{"@timestamp": at, "pod": "b", "port": [80, 443]},
                             {"@timestamp": at + 5, "pod": "a", "ip": "10.0.0.1"}])
    assert run(client, "one", {"time_series": {}})["buckets"] == {
        "{ip=10.0.0.1, pod=a}": {"key": {"ip": "10.0.0.1", "pod": "a"}, "doc_count": 2},
        "{pod=b, port=[80, 443]}": {"key": {"pod": "b", "port": [80, 443]}, "doc_count": 2}}


def test_size_keeps_the_same_series_on_any_number_of_shards(client):
    answers = []
    for shards in (1, 4):
        create(client, f"in-{shards}", shards)
        load(client, f"in-{shards}", [{"@timestamp": START + i, "pod": f"p{i % 30}"}
                                      for i in range(200)])
        answers.append(run(client, f"in-{shards}", {"time_series": {"size": 7, "keyed": False}}))
    assert answers[0] == answers[1] and len(answers[0]["buckets"]) == 7


def rise_per_minute(points):
    samples = sorted((p["@timestamp"], p["sent"]) for p in points if "sent" in p)
    if len(samples) < 2:
        return None
    rise = sum(b - a if b >= a else b for (_, a), (_, b) in zip(samples, samples[1:]))
    return pytest.approx(rise / (samples[-1][0] - samples[0][0]) * 60_000)


@pytest.mark.parametrize("seed", range(3))
def test_counter_rates_allow_for_resets_wherever_the_points_lie(client, seed):
    r = Random(seed)
    points = []
    for pod, count in (("a", 1500), ("b", 200), ("c", 1)):
        sent = 0
        for at in sorted(r.sample(range(4 * HOUR), count)):
            sent = r.randrange(20) + (sent if r.random() < 0.97 else 0)
            points.append({"@timestamp": START + at, "pod": pod,
                           **({"sent": sent} if r.random() < 0.9 or count == 1 else {})})
    if seed:
        r.shuffle(points)
    edge = START + r.randrange(HOUR, 3 * HOUR)
    for name, is_old in (("m-old", True), ("m-new", False)):
        create(client, name, shards=2)
        own = [p for p in points if (p["@timestamp"] < edge) == is_old]
        load(client, name, own[:100])
        load(client, name, own[100:])

    rate = {"rate": {"field": "sent", "unit": "minute"}}
    hourly = {"date_histogram": {"field": "@timestamp", "fixed_interval": "1h"},
              "aggs": {"r": rate}}
    for skipping in (True, False):
        client.put("/m-*/_settings", {"index.search.series_skipping": skipping})
        found = run(client, "m-*", {**BY_SERIES, "aggs": {"r": rate, "hours": hourly}})["buckets"]
        assert [series["key"]["pod"] for series in found] == ["a", "b", "c"]
        for series in found:
            own = [p for p in points if p["pod"] == series["key"]["pod"]]
            assert series["r"]["value"] == rise_per_minute(own)
            for hour in series["hours"]["buckets"]:
                assert hour["r"]["value"] == rise_per_minute(
                    [p for p in own if 0 <= p["@timestamp"] - hour["key"] < HOUR])


def test_rates_of_ordinary_fields_divide_by_the_bucket(client):
    client.load("sales", {"1": {"at": "2024-01-05", "price": [20, 42]},
                          "2": {"at": "2024-02-05", "price": 58}, "3": {"at": "2024-02-06"}})

    def monthly(**options):
        found = run(client, "sales", {"date_histogram": {"field": "at", "calendar_interval": "1M"},
                                      "aggs": {"r": {"rate": options}}})
        return [bucket["r"]["value"] for bucket in found["buckets"]]

    assert monthly(field="price") == [62, 58]
    assert monthly(field="price", unit="day") == [2, 2]
    assert monthly(field="price", unit="year", mode="value_count") == [24, 12]
    assert monthly(unit="quarter") == [3, 6]


def test_a_rate_without_a_field_counts_as_its_bucket_does(client):
    client.create("sales", {"parts": {"type": "nested", "properties": {"at": {"type": "date"}}}})
    client.load("sales", [{"at": "2024-01-05", "_doc_count": 7},
                          {"at": "2024-01-05", "parts": [{"at": "2024-01-05"}] * 3}])

    def daily(field):
        return {"date_histogram": {"field": field, "calendar_interval": "1d"},
                "aggs": {"r": {"rate": {}}}}

    nested = run(client, "sales", {"nested": {"path": "parts"}, "aggs": {"d": daily("parts.at")}})
    for result, count in [(run(client, "sales", daily("at")), 8), (nested["d"], 3)]:
        assert [(b["doc_count"], b["r"]["value"]) for b in result["buckets"]] == [(count, count)]


def test_rates_that_mean_nothing_are_refused(client):
    for name in ("m-1", "m-2"):
        create(client, name)
        load(client, name, [{"@timestamp": START + i, "pod": "a", "sent": i} for i in range(3)])
    client.load("plain", {"1": {"n": 1}})
    daily = {"date_histogram": {"field": "@timestamp", "fixed_interval": "1d"}}
    counter = {"aggs": {"r": {"rate": {"field": "sent"}}}}
    assert "inside a [time_series]" in refusal(client, "m-1", {**daily, **counter})
    assert "overlap" in refusal(client, "m-*", {**BY_SERIES, **counter})
    assert "inside a date histogram" in refusal(client, "plain", {"rate": {"field": "n"}})
    yearly = {"aggs": {"r": {"rate": {"unit": "year"}}}}
    assert "month-based" in refusal(client, "m-1", {**daily, **yearly})
    assert "index.mode=time_series" in refusal(client, "plain", BY_SERIES)


def test_exact_cardinality_never_estimates(client):
    client.put("/many", {"settings": {"number_of_shards": 3}, "mappings": {"properties": {
        "word": {"type": "keyword"}, "n": {"type": "long"}}}})
    for part in range(2):
        values = [range(i * 100, i * 100 + 130) for i in range(part * 300, part * 300 + 300)]
        load(client, "many", [{"word": [f"w{n}" for n in own], "n": list(own)} for own in values])
    for field in ("word", "n"):
        assert run(client, "many", {"cardinality": {"field": field, "exact": True}}) == {
            "value": 60_030}
