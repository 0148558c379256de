"""A small catalogue that takes one write at a time, each with a refresh."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random

from bench.workload import Phase, Workload, phase
from bench.workloads import catalogue
from bench.workloads.catalogue import offer, operation, product
from harness.answers import Rules

PRODUCTS, WRITES = 10_000, 250


def one_by_one(name: str, operations: Iterable[str]) -> Phase:
    return replace(phase(f"{name}, each with a refresh", operations, 1), refreshes=True)


def phases(scale: float) -> list[Phase]:
    r = Random(29)
    count, writes = int(PRODUCTS * scale), max(1, int(WRITES * scale))
    return [
        phase("index", (operation("index", n, product(r, n)) for n in range(count))),
        one_by_one("index", (operation("index", n, product(r, n))
                             for n in range(count, count + writes))),
        one_by_one("update", (operation("update", n, {"doc": offer(r)})
                              for n in r.sample(range(count), writes))),
    ]


SHAPES = {name: catalogue.SHAPES[name] for name in ("search_filtered", "sort_by_name")}

WORKLOAD = Workload("refreshes", catalogue.PROPERTIES, phases, SHAPES, rules=Rules(scores=False),
                    unique_field="sku", rests=False)
