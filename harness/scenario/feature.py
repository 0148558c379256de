"""A part of the API that random scenarios exercise beside the basics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.probe import Json, Probe
from harness.scenario.fields import Field

if TYPE_CHECKING:
    from harness.scenario.queries import Queries


def no_settings(_: "Queries") -> Json:
    return {}


@dataclass(frozen=True)
class Feature:
    # Mapped and filled in every index of the scenario, but left alone by the general generators.
    fields: Sequence[Field] = ()
    settings: Callable[["Queries"], Json] = no_settings
    # Each makes a query, which may stand anywhere in a tree of others.
    queries: Sequence[Callable[["Queries"], Json]] = ()
    # Each returns members to set in the body of a search, which it is given.
    options: Sequence[Callable[["Queries", Json], Json]] = ()
    # Each turns a search that has none of those options into another read.
    variants: Sequence[Callable[["Queries", Probe], Probe]] = ()
    # Those that it can be checked against.
    references: Sequence[str] = ("opensearch",)
