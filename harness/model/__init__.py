"""Elasticsearch's answers by brute force, for the requests that harness.scenario generates."""

from harness.model.engine import Model

__all__ = ["Model"]
