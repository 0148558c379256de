"""Filtered terms, tuples, rare and significant terms, and samplers."""

from random import Random

from bench.events import COUNTRIES, PAGES, WORDS, days
from bench.shapes.basics import over_a_month
from bench.workload import Shape, agg, summary, term
from harness.probe import Json

EVERY_TERM = 200_000  # As a shard_size, makes the counts from several shards exact.
REVENUE = {"revenue": agg("sum", "price")}


def composite(*fields: str, **options: object) -> Json:
    return {"composite": {"sources": [{f: agg("terms", f)} for f in fields], **options}}


def multi_terms(*fields: str) -> Json:
    return {"multi_terms": {"terms": [{"field": f} for f in fields]}}


def significant(r: Random, query: Json, kind: str, field: str) -> Json:
    """Without a filter, the peer's background would include the nested baskets."""
    return summary(query, by=agg(kind, field, size=3, shard_size=EVERY_TERM,
                                 background_filter=days(r, 89)))


def sampled(sampler: Json) -> Shape:
    """The newest matches. Equal scores would go by an order that differs between engines."""
    return lambda r: summary(
        {"function_score": {"query": {"match": {"search": " ".join(WORDS.many(r, 2))}},
                            "field_value_factor": {"field": "serial"}, "boost_mode": "replace"}},
        by={**sampler, "aggs": {"countries": agg("terms", "country")}})


def user_page(r: Random) -> Json:
    after = {"user": f"u{r.randrange(100_000)}", "page": ""}
    return summary(days(r), by={**composite("user", "page", size=500, after=after),
                                "aggs": REVENUE})


SHAPES: dict[str, Shape] = {
    "terms_include_low": over_a_month(agg("terms", "country", include="[a-i].*")),
    "terms_include_high": lambda r: summary(days(r), by=agg(
        "terms", "user", include=f"u{r.randrange(10, 100)}.*", shard_size=EVERY_TERM)),
    "composite_low": over_a_month(composite("country", "device", size=100)),
    "composite_high": user_page,
    "multi_terms_low": over_a_month(multi_terms("country", "device")),
    "multi_terms_high": over_a_month(multi_terms("page", "country")),
    "rare_terms_low": lambda r: summary(days(r, 1), by=agg("rare_terms", "coupon")),
    "rare_terms_high": lambda r: summary(days(r, 0.5), by=agg("rare_terms", "page")),
    "significant_terms_low": lambda r: significant(r, days(r), "significant_terms", "country"),
    "significant_terms_high": lambda r: significant(
        r, term("country", COUNTRIES.one(r)), "significant_terms", "page"),
    "significant_text_low": lambda r: significant(
        r, term("page", r.choice(list(PAGES.values)[100:])), "significant_text", "search"),
    "significant_text_high": lambda r: significant(r, days(r, 1), "significant_text", "search"),
    "sampler_low": sampled({"sampler": {"shard_size": 100}}),
    "sampler_high": sampled({"sampler": {"shard_size": 5000}}),
    "diversified_sampler_low": sampled(agg("diversified_sampler", "country")),
    "diversified_sampler_high": sampled(agg("diversified_sampler", "user", shard_size=1000)),
}
