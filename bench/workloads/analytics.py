"""Every aggregation, at low and high cardinality, over a million generated shop visits."""

import importlib
import pkgutil

from bench import events, shapes
from bench.workload import Shape, Workload

SHAPES: dict[str, Shape] = {
    name: shape for module in pkgutil.iter_modules(shapes.__path__)
    for name, shape in importlib.import_module(f"{shapes.__name__}.{module.name}").SHAPES.items()}

WORKLOAD = Workload("analytics", events.PROPERTIES, events.phases, SHAPES, peer_heap_gigabytes=4)
