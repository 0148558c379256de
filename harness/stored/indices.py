"""The documents of a stored folder. Released folders rely on these: add to them, never edit."""

from hashlib import sha256
from typing import Any, NamedTuple

from harness.client import Client
from harness.stored import field_types

Batch = dict[str, Any]  # By id; None deletes.


class Index(NamedTuple):
    settings: dict[str, Any]
    properties: dict[str, Any]
    flushed: list[Batch]  # A segment each. The snapshot has these.
    logged: Batch  # Only in the log.
    later: Batch  # Not in the folder: for a test to write.


def scatter(number: int) -> int:
    return int.from_bytes(sha256(b"%d" % number).digest()[:8], "little", signed=True)


def row(n: int) -> dict[str, Any]:
    """Each member leads to another encoding of a column, or of postings."""
    words = ["every"] + ["third"] * (1 + n % 2) * (n % 3 == 0) + ["few"] * (n % 25 == 0)
    source = {
        "constant": 7,
        "line": 1000 * n + n % 3,
        "runs": n // 100 % 7 * 9,
        "scattered": n * 37 % 101,  # It gets a value index.
        "price": 1 / 3 if n % 200 == 0 else n % 40 / 4,  # Decimals, with exceptions.
        "weight": n % 8 / 2,
        "several": sorted({n % 2, n % 5}),
        "tag": f"t{n % 4}",
        "words": " ".join(words + ["rare", f"only{n}"] * (n % 900 == 1)),
        "filler": "So that there is enough text to train a dictionary. " * 2,
    }
    if n < 300:
        source |= {"wide": scatter(n), "bits": scatter(n) / 7, "digest": f"{scatter(n) % 2**32:x}",
                   "float_bits": (2**23 + scatter(n) % 2**23) / 2**40}
    if n % 3:
        source["gaps"] = n % 11
    if n % 400 == 0:
        source["sparse"] = -n
    if n == 77:  # Larger than a block of sources.
        source["filler"] = "long " * 9000
    return source


ROW_NUMBERS = {name: "long" for name in ("constant", "line", "runs", "scattered", "several", "wide",
                                         "gaps", "sparse")} | {
    "price": "double", "bits": "double", "weight": "float", "float_bits": "float"}
ROW_TYPES = ROW_NUMBERS | {"tag": "keyword", "digest": "keyword", "words": "text"}


def rows(first: int, end: int) -> Batch:
    return {str(n): row(n) for n in range(first, end)}


def post(n: int) -> dict[str, Any]:
    return {"comments": [
        {"by": f"u{(n + c) % 3}", "votes": [{"stars": c + v} for v in range(n % 3)]}
        for c in range(n % 4)]}


def points(first: int, end: int) -> Batch:
    """The keys only tell points apart, since the server derives their ids."""
    return {f"{pod}{n}": {"@timestamp": 1_600_000_000_000 + 10_000 * n, "pod": pod,
                          "cpu": (n * 7 + rate) % 20 / 4, "sent": n * rate + n % 2,
                          **({"note": "no column has this"} if n % 50 == 0 else {})}
            for pod, rate in (("a", 1000), ("b", 30), ("c", 77777)) for n in range(first, end)}


def small(settings: dict[str, Any], properties: dict[str, Any], make: Any) -> Index:
    def batch(first: int, end: int) -> Batch:
        return {str(n): make(n) for n in range(first, end)}
    return Index(settings, properties, [batch(0, 20), batch(20, 30) | {"3": None}],
                 batch(30, 35) | {"5": None}, batch(35, 40) | {"6": None})


INDICES = {
    "rows": Index(
        {}, {name: {"type": kind} for name, kind in ROW_TYPES.items()}
        | {"filler": {"type": "object", "enabled": False}},
        [rows(0, 4500), rows(4500, 4550) | {"9": None, "2000": None, "10": row(11)}],
        rows(4550, 4560) | {"12": None, "13": row(14)}, rows(4560, 4570) | {"15": None}),
    "types": Index(
        {"analysis": {"analyzer": {"stems": {"tokenizer": "standard",
                                             "filter": ["lowercase", "porter_stem"]}}}},
        field_types.PROPERTIES, [{"wanted": field_types.WANTED, "other": field_types.OTHER}],
        {"wanted-logged": field_types.WANTED}, {"wanted-later": field_types.WANTED}),
    "nested": small({}, {"comments": {"type": "nested", "properties": {
        "by": {"type": "keyword"},
        "votes": {"type": "nested", "properties": {"stars": {"type": "long"}}}}}}, post),
    "sorted": small({"sort.field": "rank", "sort.order": "desc"}, {"rank": {"type": "long"}},
                    lambda n: {"rank": n * 17 % 41}),
    "routed": small({"number_of_shards": 2, "routing_field": "tenant"},
                    {"tenant": {"type": "keyword"}}, lambda n: {"tenant": f"tenant{n % 5}"}),
    "series": Index(
        {"mode": "time_series", "routing_path": ["pod"]},
        {"@timestamp": {"type": "date", "format": "epoch_millis"},
         "pod": {"type": "keyword", "time_series_dimension": True},
         "cpu": {"type": "double", "time_series_metric": "gauge"},
         "sent": {"type": "long", "time_series_metric": "counter"}, "note": {"type": "text"}},
        [points(0, 200), points(200, 220)], points(220, 225), points(225, 230)),
}


def after(batches: list[Batch]) -> Batch:
    """The documents that these writes leave."""
    latest = {key: source for batch in batches for key, source in batch.items()}
    return {key: source for key, source in latest.items() if source is not None}


def write(client: Client, name: str, batch: Batch) -> None:
    lines: list[Any] = []
    for key, source in batch.items():
        address = {} if name == "series" else {"_id": key}
        lines += [{"delete": address}] if source is None else [{"index": address}, source]
    reply = client.bulk(name, lines)
    assert not reply["errors"], [item for item in reply["items"] if "error" in str(item)][:1]
