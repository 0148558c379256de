"""Each module here defines one FEATURE, and gives it its name."""

import importlib
import pkgutil

from harness.scenario.feature import Feature

FEATURES: dict[str, Feature] = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").FEATURE
    for module in pkgutil.iter_modules(__path__)}


def features_for(reference: str) -> dict[str, Feature]:
    """A federation is checked against another Trawl, which has every feature."""
    return {name: feature for name, feature in sorted(FEATURES.items())
            if reference in (*feature.references, "federation")}
