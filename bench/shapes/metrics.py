"""The other metrics: `low` alone, and `high` in each of 2,000 buckets."""

from bench.shapes.basics import by_page, over_a_month
from bench.workload import Shape, agg
from harness.probe import Json


def by_top_page(child: Json, size: int = 200) -> Json:
    """Collects in every bucket, and shows the largest."""
    return agg("terms", "page", {"value": child}, size=size, shard_size=2000)


LATEST = {"top_hits": {"size": 1, "sort": [{"@timestamp": "desc"}], "_source": ["price"]}}
DEAREST = {"top_hits": {"size": 3, "sort": [{"price": "desc"}, {"serial": "asc"}]}}
WEIGHTED = {"weighted_avg": {"value": {"field": "price"}, "weight": {"field": "quantity"}}}
MATRIX = {"matrix_stats": {"fields": ["price", "quantity", "bytes"]}}
HDR = agg("percentiles", "bytes", percents=[50, 100], hdr={})
RANKS = agg("percentile_ranks", "bytes", values=[8000, 30000])
DEVIATION = agg("median_absolute_deviation", "price")
SCRIPTED = {"scripted_metric": {
    "init_script": "state.items = 0L", "map_script": "state.items += doc['quantity'].value",
    "combine_script": "return state.items",
    "reduce_script": "long items = 0; for (s in states) { items += s ?: 0; } return items"}}

PAIRS = {
    "top_hits": (DEAREST, by_page(LATEST)),
    "extended_stats": (agg("extended_stats", "price"), by_page(agg("extended_stats", "price"))),
    "scripted_metric": (SCRIPTED, by_top_page(SCRIPTED)),
    "weighted_avg": (WEIGHTED, by_page(WEIGHTED)),
    "matrix_stats": (MATRIX, by_top_page(MATRIX)),
    "percentiles_hdr": (HDR, by_top_page(HDR)),
    "percentile_ranks": (RANKS, by_top_page(RANKS)),
    # In small buckets the engines' medians differ by their interpolation.
    "median_absolute_deviation": (DEVIATION, by_top_page(DEVIATION, 10)),
}

SHAPES: dict[str, Shape] = {
    f"{name}_{level}": over_a_month(aggregation)
    for name, pair in PAIRS.items() for level, aggregation in zip(("low", "high"), pair)}
