"""Checks the answers of a run, and lays its figures out as JSON and Markdown."""

import os
import re
import statistics
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from bench.measure import Figure, Results, Samples
from bench.workload import Equivalent, Shape
from bench.workloads import WORKLOADS
from harness.answers import Mismatch, Rules, allow_sketch_error, expect_answer
from harness.probe import Json, join_pages

SCALES = {
    "s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")],
    "B": [(1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")],
    "/s": [(1e6, "M/s"), (1e3, "k/s"), (1, "/s")],
}


def find_fault(ours: Samples, theirs: Samples | None, shape: Shape, rules: Rules) -> str | None:
    if ours.refusal:
        return f"Trawl: {ours.refusal}"
    if not theirs:
        return None
    if theirs.refusal:
        return f"OpenSearch: {theirs.refusal}"
    for (probe, replies), (_, peer_replies) in zip(ours.answers, theirs.answers, strict=True):
        actual, expected = join_pages(replies), join_pages(peer_replies)
        try:
            if isinstance(shape, Equivalent):
                shape.check(actual.pop("aggregations")["by"], expected.pop("aggregations")["by"])
                probe = replace(probe, body={**probe.body, "aggs": {}})
            elif "aggregations" in expected:
                allow_sketch_error(probe.body, expected["aggregations"])
            expect_answer(probe, actual, expected, rules)
        except Mismatch as mismatch:
            return f"{mismatch}\n  {probe.curl('localhost:9200')}"
    return None


def row(name: str, ours: Figure, theirs: Figure | None) -> Json:
    """`ratio` is how many times better Trawl is."""
    ratio = None
    if theirs and ours.value > 0 and theirs.value > 0:
        ratio = ours.value / theirs.value if ours.unit == "/s" else theirs.value / ours.value
    return {"name": name, "unit": ours.unit, "trawl": ours.value,
            "opensearch": theirs.value if theirs else None, "ratio": ratio}


def query_row(name: str, ours: Samples, theirs: Samples | None) -> Json:
    workload, _, shape = name.partition("/")
    fault = find_fault(ours, theirs, WORKLOADS[workload].shapes[shape], WORKLOADS[workload].rules)
    if fault:  # A wrong answer has no speed.
        return {"name": name, "fault": fault}
    peer = Figure(statistics.median(theirs.seconds), "s") if theirs else None
    return {**row(name, Figure(statistics.median(ours.seconds), "s"), peer),
            "requests": len(ours.seconds)}


def summarize(name: str, queries: list[Json], figures: list[Json]) -> Json | None:
    """A workload's ratios. That of ingest is of its slowest phase."""
    own = [query for query in queries
           if query["name"].startswith(f"{name}/") and query.get("ratio")]
    if not own:
        return None
    ratios = [query["ratio"] for query in own]
    compared = [figure for figure in figures if figure["ratio"]]
    rates = [figure["ratio"] for figure in compared
             if figure["name"].startswith(f"ingest {name},") and figure["unit"] == "/s"]
    disks = [1 / figure["ratio"] for figure in compared if figure["name"] == f"disk {name}"]
    return {"name": name, "ratios": ratios, "mean": statistics.geometric_mean(ratios),
            "least": min(ratios), "ingest": min(rates, default=None),
            "disk": min(disks, default=None)}


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (f"{model[1] if model else os.uname().machine}, "
            f"{len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB")


def build_report(ours: Results, theirs: Results | None, scale: float, nodes: int) -> Json:
    queries = [query_row(name, samples, theirs.shapes.get(name) if theirs else None)
               for name, samples in ours.shapes.items()]
    figures = [row(name, figure, theirs.figures.get(name) if theirs else None)
               for name, figure in ours.figures.items()]
    if timed := [query for query in queries
                 if "fault" not in query and (query["ratio"] or not theirs)]:
        def mean(engine: str) -> Figure:
            return Figure(statistics.geometric_mean(query[engine] for query in timed), "s")

        figures.insert(0, row(f"query latency, geometric mean of {len(timed)} shapes",
                              mean("trawl"), mean("opensearch") if theirs else None))
        if theirs:
            worst = min(timed, key=lambda query: float(query["ratio"]))
            figures.insert(1, {**worst, "name": f"query latency, worst ratio ({worst['name']})"})
    workloads = [summary for name in WORKLOADS if (summary := summarize(name, queries, figures))]
    return {"machine": machine(), "scale": scale, "nodes": nodes,
            "answers_compared": theirs is not None, "figures": figures, "queries": queries,
            "workloads": workloads,
            "faults": {query["name"]: query["fault"] for query in queries if "fault" in query}}


def amount(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    size, name = next((step for step in SCALES[unit] if value >= step[0]), SCALES[unit][-1])
    return f"{value / size:.{0 if value / size >= 100 else 1 if value / size >= 10 else 2}f} {name}"


def table(title: str, rows: Iterable[Json]) -> str:
    lines = [[title, "Trawl", "OpenSearch", "Times better"]]
    for entry in rows:
        if "fault" in entry:
            lines.append([entry["name"], "", "", "FAILED"])
        else:
            lines.append([entry["name"], amount(entry["trawl"], entry["unit"]),
                          amount(entry["opensearch"], entry["unit"]),
                          f"{entry['ratio']:.2f}" if entry["ratio"] else ""])
    return aligned(lines)


def workload_table(workloads: list[Json]) -> str:
    return aligned([["Workload", "Shapes", "Queries", "Least", "Ingest", "Share of disk"], *(
        [entry["name"], str(len(entry["ratios"])),
         *(f"{entry[key]:.1f}" if entry[key] else "" for key in ("mean", "least", "ingest")),
         f"{entry['disk']:.2f}" if entry["disk"] else ""] for entry in workloads)])


def aligned(lines: list[list[str]]) -> str:
    first, *rest = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in rest)])
    return "\n".join(
        "| " + " | ".join([name.ljust(first), *map(str.rjust, cells, rest)]) + " |"
        for name, *cells in lines)


def markdown(report: Json) -> str:
    if report["faults"]:
        verdict = f"{len(report['faults'])} query shapes FAILED, and are left out of the mean."
    elif report["answers_compared"]:
        compared = sum(query["requests"] for query in report["queries"] if query["ratio"])
        verdict = f"All {compared} answers that were compared agree."
    else:
        verdict = "Answers were not compared."
    return "\n\n".join([
        table("Query (median)", report["queries"]),
        table("Measure", report["figures"]),
        *([workload_table(report["workloads"])] if report["workloads"] else []),
        *(f"{name}: {fault}" for name, fault in report["faults"].items()),
        f"{report['machine']}; scale {report['scale']:g}; {report['nodes']} node(s). {verdict}",
    ])
