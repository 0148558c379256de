"""The series and buckets of `metrics` with a tenth of the samples, to show what samples cost."""

from dataclasses import replace

from bench.workload import Phase
from bench.workloads import metrics


def phases(scale: float) -> list[Phase]:
    return metrics.phases(scale / 10)


WORKLOAD = replace(metrics.WORKLOAD, name="metrics_tenth", phases=phases,
                   shapes={"pods_over_time": metrics.SHAPES["pods_over_time"]})
