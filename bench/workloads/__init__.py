"""A workload is one file here and one entry in this table."""

from bench.workloads import catalogue, logs, text

WORKLOADS = {module.WORKLOAD.name: module.WORKLOAD for module in (logs, text, catalogue)}
