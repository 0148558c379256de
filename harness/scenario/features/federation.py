"""What only another Trawl can check: results that depend on how documents lie in shards, or that
OpenSearch lacks. And requests whose work spans clusters."""

from dataclasses import replace
from typing import Any

from harness.probe import Json, Probe
from harness.scenario.aggregations import Aggregations
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL, Field, address, title
from harness.scenario.queries import Queries
from harness.scenario.shrink import without

SUM_OF_SERIALS = {
    "init_script": "state.sum = 0L", "map_script": f"state.sum += doc['{SERIAL}'].value",
    "combine_script": "return state.sum",
    "reduce_script": "long all = 0; for (s in states) { if (s != null) { all += s } } return all"}


def document(q: Queries) -> Json:
    number = q.r.randrange(len(q.sources))
    return {"_index": q.home(number), "_id": str(number)}


def like_documents(q: Queries) -> Json:
    return {"more_like_this": {"like": [document(q), document(q)], "fields": ["body", "remark"],
                               "min_term_freq": 1, "min_doc_freq": 1, **q.maybe(0.3, include=True)}}


def terms_lookup(q: Queries) -> Json:
    source = document(q)
    return {"terms": {"vessel": {"index": source["_index"], "id": source["_id"], "path": "vessel"}}}


def on_index(q: Queries) -> Json:
    return q.one_of({"term": {"_index": q.r.choice(q.indices)}},
                    {"terms": {"_index": q.r.sample(q.indices, 2)}})


def random_score(q: Queries) -> Json:
    return {"function_score": {"query": q.query(0),
                               "random_score": {"seed": q.r.randrange(99), "field": SERIAL}}}


def masked_spans(q: Queries) -> Json:
    masked = {"span_field_masking": {"query": {"span_term": {"remark": "sea"}}, "field": "body"}}
    clauses = [{"span_term": {"body": "the"}}, {"span_gap": {"body": 1}}, masked]
    return {"span_near": {"clauses": clauses, "slop": q.r.randrange(4), "in_order": True}}


def truncated_terms(q: Queries) -> Json:
    """Shards keep so few terms that counts are wrong, by an error that must be the same."""
    size = q.r.choice([1, 3, 10])
    options = {"size": size, **q.maybe(0.7, shard_size=size + q.r.randrange(4)),
               **q.maybe(0.6, show_term_doc_count_error=True), **q.maybe(0.2, min_doc_count=3),
               **q.one_of({}, {}, {}, {"order": {"_key": "desc"}}, {"order": {"last": "asc"}})}
    inner = {"terms": {"field": "tonnage", "size": 2, "shard_size": 2}}
    children = {"last": {"max": {"field": SERIAL}}, **q.maybe(0.4, inner=inner)}
    return {"aggs": children, **q.one_of(
        {"terms": {"field": "vessel", **options}}, {"terms": {"field": "tonnage", **options}},
        {"multi_terms": {"terms": [{"field": "vessel"}, {"field": "label"}], **options}})}


def by_shard(q: Queries) -> Json:
    few = {"size": 4, "min_doc_count": q.r.randint(1, 3), **q.maybe(0.5, shard_size=5)}
    below = {"aggs": {"in": truncated_terms(q)}}
    return q.one_of(
        {"significant_terms": {"field": "vessel", **few, **q.maybe(0.3, chi_square={})}},
        {"significant_text": {"field": "remark", **few}},
        {"rare_terms": {"field": "vessel", "max_doc_count": q.r.randint(1, 3)}},
        {"sampler": {"shard_size": 7}, **below},
        {"diversified_sampler": {"shard_size": 7, "field": "vessel"}, **below},
        {"random_sampler": {"probability": 0.4, "seed": q.r.randrange(99)}, **below},
        {"variable_width_histogram": {"field": "tonnage", "buckets": q.r.randint(2, 6)}},
        {"scripted_metric": SUM_OF_SERIALS})


def unshared(q: Queries) -> Json:
    tonnage = {"field": "tonnage"}
    monthly = {"date_histogram": {"field": "logged", "calendar_interval": "month"}}
    child = q.one_of(
        {"it": {"rate": {**tonnage, "unit": "year"}}},
        {"of": {"sum": tonnage}, "it": {"normalize": {"buckets_path": "of", "method": "mean"}}},
        {"of": {"cardinality": tonnage}, "it": {"cumulative_cardinality": {"buckets_path": "of"}}},
        {"of": {"percentiles": tonnage},
         "it": {"moving_percentiles": {"buckets_path": "of", "window": 3}}})
    return q.one_of(
        {**monthly, "aggs": child}, {**monthly, "aggs": child}, {"boxplot": tonnage},
        {"string_stats": {"field": "vessel", "show_distribution": True}},
        {"top_metrics": {"metrics": [tonnage, {"field": "vessel"}], "size": 3, "sort": "amount"}},
        {"top_hits": {"size": 4, "from": q.r.randrange(3)}}, {"missing": tonnage},
        {"geo_centroid": {"field": "anchorage"}},
        {"ip_prefix": {"field": "radio", "prefix_length": 16}},
        {"date_range": {"field": "logged", "ranges": [{"to": "2024-03"}, {"from": "2024-02"}]}})


def aggregations(q: Queries, _: Json) -> Json:
    return {"aggs": {"it": q.r.choice([truncated_terms, by_shard, unshared])(q)}}


def ranking(q: Queries, _: Json) -> Json:
    return q.one_of({"indices_boost": [{q.r.choice(q.indices): 2.5}]},
                    {"version": True, "seq_no_primary_term": True, "track_scores": True})


def short_rescore(q: Queries, body: Json) -> Json:
    rescore = {"window_size": q.r.choice([2, 15]), "query": {"rescore_query": q.query(1)}}
    return {} if "sort" in body else {"rescore": rescore}


def collapse(q: Queries, _: Json) -> Json:
    inner: list[Any] = [
        {"name": "best", "size": 2}, {"name": "late", "from": 1, "sort": [{SERIAL: "desc"}]},
        {"name": "kinds", "collapse": {"field": "tonnage"}, "_source": ["tonnage"]}]
    return {"collapse": {"field": "vessel",
                         **q.maybe(0.8, inner_hits=q.r.sample(inner, q.r.randint(1, 2)))}}


def with_global_statistics(q: Queries, probe: Probe) -> Probe:
    body = probe.body | q.one_of({}, {}, collapse(q, probe.body), aggregations(q, probe.body))
    return replace(probe, body=body, search_type="dfs_query_then_fetch")


def paged(q: Queries, probe: Probe) -> Probe:
    body = {**without(probe.body, "from", "track_total_hits"), "size": 1 + len(q.sources) // 6,
            **q.maybe(0.2, aggs=Aggregations(q).tree(1))}
    search_type = q.r.choice([None, None, "dfs_query_then_fetch"])
    if q.r.random() < 0.4:
        return Probe("scroll", probe.index, body, search_type=search_type)
    return Probe("point_in_time", probe.index, {"sort": ["_score"], **body},
                 search_type=search_type)


def several(q: Queries, probe: Probe) -> Probe:
    return Probe("msearch", probe.index, [probe.body, {"query": q.query(1)}])


FEATURE = Feature(
    fields=[Field("vessel", {"type": "keyword"}, lambda r, _: f"v{int(r.expovariate(0.06))}",
                  density=0.9),
            Field("tonnage", {"type": "long"}, lambda r, _: r.randrange(60), density=0.9),
            Field("remark", {"type": "text"}, title),
            Field("radio", {"type": "ip"}, address),
            Field("anchorage", {"type": "geo_point"},
                  lambda r, _: f"{r.uniform(-60, 60):.3f},{r.uniform(-170, 170):.3f}")],
    queries=[like_documents, terms_lookup, on_index, random_score, masked_spans],
    options=[aggregations, aggregations, aggregations, aggregations, ranking, short_rescore,
             collapse],
    variants=[with_global_statistics, with_global_statistics, paged, paged, several],
    references=("federation",))
