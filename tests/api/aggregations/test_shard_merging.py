"""What tests/unit/agg/merge_test.c cannot set up: one shard of time series equals several."""

from random import Random


def test_time_series_buckets_do_not_depend_on_shards(client):
    r = Random(1)
    samples = [{"@timestamp": 1_700_000_000_000 + at * 10_000, "pod": f"p{pod}",
                "bytes": at * 8 % r.choice([64, 128])} for pod in range(9) for at in range(40)]
    body = {"size": 0, "aggs": {"minutes": {
        "date_histogram": {"field": "@timestamp", "fixed_interval": "2m"},
        "aggs": {"series": {"time_series": {"keyed": False},
                            "aggs": {"rate": {"rate": {"field": "bytes"}}}}}}}}
    answers = []
    for shards in (1, 4):
        client.put(f"/t{shards}", {
            "settings": {"index.mode": "time_series", "index.routing_path": ["pod"],
                         "number_of_shards": shards},
            "mappings": {"properties": {
                "@timestamp": {"type": "date"},
                "pod": {"type": "keyword", "time_series_dimension": True},
                "bytes": {"type": "long", "time_series_metric": "counter"}}}})
        lines = (line for sample in samples for line in ({"create": {}}, sample))
        assert not client.bulk(f"t{shards}", lines, refresh=True)["errors"]
        answers.append(client.search(f"t{shards}", body)["aggregations"])
    assert len(answers[0]["minutes"]["buckets"][0]["series"]["buckets"]) == 9
    assert answers[0] == answers[1]
