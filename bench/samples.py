"""Twelve hours of generated Kubernetes container metrics, in time order.

The scale sets how often containers are scraped (every 10 s at 1, for about 10 million samples), so
every scale has the same series over the same hours.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from bench.workload import Zipf

MINUTE = 60_000
HOUR = 60 * MINUTE
START = 1_741_132_800_000  # 2025-03-05
SPAN = 12 * HOUR
SCRAPE_MILLIS = 10_000
JITTER_MILLIS = 16
RUNNING_CONTAINERS = 2400
PAGE_BYTES = 4096

DATASET = "kubernetes.container"
CLUSTERS = ["prod-eu", "prod-us", "prod-ap", "staging"]
NODES_PER_CLUSTER = 30
NAMESPACES = Zipf("""checkout search catalog payments identity shipping media analytics mail
platform monitoring ingress""".split(), 0.7)
ROLES = "api web worker cache gateway indexer scheduler importer".split()
SIDECARS = ["proxy", "log-shipper"]

DIMENSIONS = ["cluster", "namespace", "node", "pod", "container"]
METRICS = {
    "cpu_usage": ("double", "gauge"), "memory_bytes": ("long", "gauge"),
    "cpu_seconds": ("double", "counter"), "received_bytes": ("long", "counter"),
    "sent_bytes": ("long", "counter"), "restarts": ("long", "counter"),
}
PROPERTIES = {
    "@timestamp": {"type": "date"},
    "data_stream": {"properties": {"dataset": {"type": "constant_keyword", "value": DATASET}}},
    **{name: {"type": "keyword", "time_series_dimension": True} for name in DIMENSIONS},
    **{name: {"type": kind, "time_series_metric": metric}
       for name, (kind, metric) in METRICS.items()},
}


def node_name(cluster: str, number: int) -> str:
    return f"{cluster}-node-{number:02}"


@dataclass(frozen=True)
class Container:
    """One series. Its times count from START."""

    cluster: str
    namespace: str
    node: str
    pod: str
    container: str
    born: int
    gone: int
    phase: float  # Its place within each round of scrapes.


def containers() -> list[Container]:
    """Each pod is replaced when it ends: a few after minutes, most after hours."""
    r = Random(START)
    result = []
    running = 0
    while running < RUNNING_CONTAINERS:
        cluster, namespace, role = r.choice(CLUSTERS), NAMESPACES.one(r), r.choice(ROLES)
        names = [role, *SIDECARS[:r.choice([0, 0, 1, 1, 2])]]
        running += len(names)
        usual_life = r.choices([20 * MINUTE, 4 * HOUR, 72 * HOUR], [1, 6, 3])[0]
        born = 0
        while born < SPAN:
            gone = min(SPAN, born + MINUTE + int(r.expovariate(1 / usual_life)))
            node = node_name(cluster, r.randrange(NODES_PER_CLUSTER))
            pod, phase = f"{namespace}-{role}-{r.getrandbits(40):010x}", r.random()
            result += [Container(cluster, namespace, node, pod, name, born, gone, phase)
                       for name in names]
            born = gone
    return result


CONTAINERS = containers()


def sample_lines(c: Container, r: Random, interval: int, first: int,
                 seconds: list[str]) -> Iterator[str]:
    """One for each scrape from `first` on. Gauges wander, and a restart resets the counters."""
    labels = ",".join(f'"{name}":"{getattr(c, name)}"' for name in DIMENSIONS)
    line = ('{"create":{}}\n{"@timestamp":"%s.%03dZ",'
            f'"data_stream":{{"dataset":"{DATASET}"}},{labels},'
            '"cpu_usage":%r,"memory_bytes":%d,"cpu_seconds":%r,"received_bytes":%d,'
            '"sent_bytes":%d,"restarts":%d}\n')
    cores, usual_pages = r.lognormvariate(-2.5, 1.2), r.lognormvariate(10.5, 1)
    traffic = r.lognormvariate(8, 2) * interval / 1000
    crash_chance = interval / r.choices([2 * HOUR, 1000 * HOUR], [1, 19])[0]
    pages, load, cpu, received, sent, restarts = usual_pages, 1.0, 0.0, 0, 0, 0
    random = r.random
    for due in range(first, c.gone, interval):
        at = due + int(random() * JITTER_MILLIS)
        load += (1 - load) * 0.05 + (random() - 0.5) * 0.2 * load
        pages += (usual_pages - pages) * 0.01 + (random() - 0.5) * 0.004 * pages
        if random() < crash_chance:
            cpu, received, sent, restarts = 0.0, 0, 0, restarts + 1
        cpu += cores * load * interval / 1000
        received += int(traffic * load * (0.5 + random()))
        sent += int(traffic * load * (1 + 2 * random()))
        yield line % (seconds[at // 1000], at % 1000, int(cores * load * 1e4) / 1e4,
                      int(pages) * PAGE_BYTES, int(cpu * 100) / 100, received, sent, restarts)


def operations(scale: float) -> Iterator[str]:
    r = Random(SPAN)
    interval = max(2 * JITTER_MILLIS, round(SCRAPE_MILLIS / scale))
    seconds = [time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(START // 1000 + second))
               for second in range(SPAN // 1000 + 1)]
    joining: dict[int, list[tuple[float, Iterator[str]]]] = {}
    for c in CONTAINERS:
        offset = int(c.phase * (interval - JITTER_MILLIS))
        first_round = -((offset - c.born) // interval)
        lines = sample_lines(c, r, interval, first_round * interval + offset, seconds)
        joining.setdefault(first_round, []).append((c.phase, lines))
    running: list[tuple[float, Iterator[str]]] = []
    for scrape in range(SPAN // interval + 1):
        if scrape in joining:
            running = sorted(running + joining.pop(scrape), key=lambda series: series[0])
        scraped = [next(lines, "") for _, lines in running]
        if not all(scraped):
            running = [series for series, line in zip(running, scraped) if line]
        yield from filter(None, scraped)
