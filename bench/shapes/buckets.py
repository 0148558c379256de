"""Scripts, other scopes, addresses, chosen intervals and places."""

from random import Random

from bench.events import CITIES, COUNTRIES, TAGS, days
from bench.shapes.basics import by_page, over_a_month, steps
from bench.workload import Shape, agg, summary, term
from harness.probe import Json

REVENUE = {"sum": {"script": "doc['price'].value * doc['quantity'].value"}}


def basket(child: Json) -> Json:
    return {"nested": {"path": "basket"}, "aggs": {"by": child}}


def visits(field: str, size: int) -> Json:
    return basket(agg("terms", field, {"visits": {"reverse_nested": {}}}, size=size))


def everything(child: Json) -> Shape:
    return lambda r: summary(term("country", COUNTRIES.one(r)),
                             all={"global": {}, "aggs": {"by": child}})


def matrix(count: int) -> Shape:
    return lambda r: summary(days(r), by={"adjacency_matrix": {"filters": {
        tag: term("tags", tag) for tag in r.sample(list(TAGS.values), count)}}})


def rings(count: int) -> Shape:
    def shape(r: Random) -> Json:
        lat, lon = r.choice(CITIES)
        return summary(days(r), by=agg("geo_distance", "place", origin=[lon, lat], unit="km",
                                       ranges=steps(0, 10_000 // count, count)))
    return shape


def blocks(count: int) -> Json:
    return agg("ip_range", "client", ranges=[{"mask": f"10.{n}.0.0/16"} for n in range(count)])


PAIRS = {
    "script": (REVENUE, by_page(REVENUE)),
    "script_terms": ({"terms": {"script": "doc['device'].value + doc['status'].value"}},
                     agg("terms", "page", script="_value.substring(6)", shard_size=2000)),
    "nested": (basket(agg("avg", "basket.price")), by_page(basket(agg("avg", "basket.price")))),
    "reverse_nested": (visits("basket.size", 3), visits("basket.page", 2000)),
    "ip_range": (blocks(4), blocks(64)),
    "auto_date_histogram": (agg("auto_date_histogram", "@timestamp", buckets=40),
                            agg("auto_date_histogram", "@timestamp", buckets=1000)),
    "geohash_grid": (agg("geohash_grid", "place", precision=2),
                     agg("geohash_grid", "place", precision=4, size=20_000)),
    "geotile_grid": (agg("geotile_grid", "place", precision=4),
                     agg("geotile_grid", "place", precision=10, size=20_000)),
    **{kind: (agg(kind, "place"), by_page(agg(kind, "place")))
       for kind in ("geo_bounds", "geo_centroid")},
}

SHAPES: dict[str, Shape] = {
    **{f"{name}_{level}": over_a_month(aggregation)
       for name, pair in PAIRS.items() for level, aggregation in zip(("low", "high"), pair)},
    "global_low": everything(agg("avg", "price")),
    "global_high": everything(by_page(agg("avg", "price"))),
    "adjacency_matrix_low": matrix(4), "adjacency_matrix_high": matrix(40),
    "geo_distance_low": rings(4), "geo_distance_high": rings(100),
}
