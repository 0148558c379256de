"""A catalogue whose products are all rewritten several times, and then mostly deleted."""

from collections.abc import Iterator
from random import Random

from bench.workload import BULK_OPERATIONS, Phase, Read, Shape, Workload, phase
from bench.workloads import catalogue
from bench.workloads.catalogue import offer, operation, product, sku
from harness.answers import Rules

PRODUCTS, REWRITES = 20_000, 3
HOT_PRODUCTS_IN_A_BULK = 100


def phases(scale: float) -> list[Phase]:
    r = Random(23)
    numbers = range(int(PRODUCTS * scale))

    def rounds() -> Iterator[list[int]]:
        """Each is a bulk. No other has its ids, so the writes to an id keep their order."""
        order, distinct = r.sample(numbers, len(numbers)), BULK_OPERATIONS // REWRITES
        for first in range(0, len(order), distinct):
            yield order[first:first + distinct] * REWRITES

    hot = r.sample(numbers, len(numbers) // 20)
    return [
        phase("index", (operation("index", n, product(r, n)) for n in numbers)),
        phase("replace", (operation("index", n, product(r, n)) for bulk in rounds() for n in bulk),
              BULK_OPERATIONS // REWRITES * REWRITES),
        phase("update", (operation("update", n, {"doc": offer(r)})
                         for n in r.sample(numbers, len(numbers)))),
        phase("update hot ids", (
            operation("update", n, {"doc": offer(r)})
            for first in range(0, len(hot), HOT_PRODUCTS_IN_A_BULK)
            for n in r.choices(hot[first:first + HOT_PRODUCTS_IN_A_BULK], k=BULK_OPERATIONS))),
        phase("delete", (operation("delete", n)
                         for n in r.sample(numbers, len(numbers) * 7 // 10))),
    ]


SHAPES: dict[str, Shape] = {
    "mget": lambda r: Read("mget", {"ids": [sku(n) for n in r.sample(range(PRODUCTS), 20)]}),
    **{name: catalogue.SHAPES[name] for name in ("search_filtered", "browse_by_price", "facets")},
}

WORKLOAD = Workload("churn", catalogue.PROPERTIES, phases, SHAPES, rules=Rules(scores=False),
                    unique_field="sku")
