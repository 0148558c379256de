"""Each module here defines one WORKLOAD, and gives it its name."""

import importlib
import pkgutil

from bench.workload import Workload

WORKLOADS: dict[str, Workload] = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").WORKLOAD
    for module in pkgutil.iter_modules(__path__)}
