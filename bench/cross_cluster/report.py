"""Checks the answers, and lays the figures out as JSON and Markdown."""

import statistics
from collections.abc import Iterator
from dataclasses import asdict

from bench.cross_cluster.cases import AXES, FALL_BACKS, UNEVEN, Case
from bench.cross_cluster.measure import Sample, Samples
from bench.report import amount
from harness.answers import Mismatch, Rules, expect_search
from harness.probe import Json, join_pages


def answer(sample: Sample) -> Json:
    """Without the last sort key that Trawl, like Elasticsearch, adds in a point in time."""
    joined = join_pages(sample.pages)
    for hit in joined["hits"]["hits"]:
        del hit["sort"][len(sample.probe.body["sort"]):]
    return joined


def find_fault(runs: dict[str, list[Sample]], reference: list[Sample]) -> str | None:
    for name, samples in runs.items():
        for sample, other in zip(samples, reference):
            try:
                expect_search(sample.probe.body, answer(sample), answer(other), Rules())
            except Mismatch as mismatch:
                return f"{name}: {mismatch}"
    return None


def figures(samples: list[Sample], pages: slice) -> Json:
    """The traffic is that of a whole walk, with its opening and closing."""
    seconds = [sum(page.elapsed_ns for page in sample.pages[pages]) / 1e9 for sample in samples]
    return {"seconds": statistics.median(seconds), "searches": len(samples),
            "round_trips": statistics.median_low(sample.round_trips for sample in samples),
            "reply_bytes": statistics.median_low(sample.reply_bytes for sample in samples)}


def row(name: str, case: Case, ours: Samples, theirs: Samples, pages: slice = slice(None)) -> Json:
    runs = {f"{engine} {mode}": samples
            for engine, results in (("Trawl", ours), ("OpenSearch", theirs))
            for mode, samples in results.get(case, {}).items()}
    reference = max(theirs.get(case, ours[case]).values(), key=len)
    if fault := find_fault(runs, reference):  # A wrong answer has no speed.
        return {"name": name, **asdict(case), "fault": fault}
    timed = {run: figures(samples, pages) for run, samples in runs.items()}

    def best(*names: str) -> float | None:
        return min((timed[run]["seconds"] for run in names if run in timed), default=None)

    chosen, better = timed["Trawl unset"]["seconds"], best("Trawl true", "Trawl false")
    peer = best("OpenSearch true", "OpenSearch false", "OpenSearch unset")
    return {"name": name, **asdict(case), "runs": timed,
            "unset_over_better_mode": better and chosen / better,
            "times_faster": peer and peer / chosen}


def fall_back_rows(ours: Samples, theirs: Samples) -> Iterator[Json]:
    for case in FALL_BACKS:
        if case.kind == "scroll":
            yield row("scroll, first page", case, ours, theirs, slice(1))
            yield row("scroll, a later page", case, ours, theirs, slice(1, 2))
        elif case.kind == "point in time":
            yield row("point in time, a page", case, ours, theirs, slice(1, 2))
        else:
            yield row(case.kind, case, ours, theirs)


def build_report(ours: Samples, theirs: Samples) -> Json:
    axes = {axis.title: [row(f"{value:,g}", case, ours, theirs)
                         for value, case in zip(axis.values, axis.cases)] for axis in AXES}
    uneven = [row(f"{case.remote_share:.0%}", case, ours, theirs) for case in UNEVEN]
    return {"axes": axes, "uneven": uneven, "fall_backs": list(fall_back_rows(ours, theirs))}


def sections(report: Json) -> dict[str, list[Json]]:
    return {**report["axes"], "Remote's share of large documents": report["uneven"],
            "Fall-backs": report["fall_backs"]}


def faults(report: Json) -> list[str]:
    return [f"{title} {entry['name']}: {entry['fault']}"
            for title, rows in sections(report).items() for entry in rows if "fault" in entry]


def table(title: str, rows: list[Json]) -> str:
    runs = list(dict.fromkeys(run for entry in rows for run in entry.get("runs", {})))
    ratios = {"unset_over_better_mode": "Unset / better mode", "times_faster": "Times faster"}
    shown = [key for key in ratios if any(entry.get(key) for entry in rows)]
    lines = [[title, *runs, *(ratios[key] for key in shown)],
             ["---", *["---:"] * (len(runs) + len(shown))]]
    for entry in rows:
        lines.append([entry["name"], "FAILED"] if "fault" in entry else [
            entry["name"],
            *(f"{amount(entry['runs'][run]['seconds'], 's')} ({entry['runs'][run]['round_trips']})"
              for run in runs),
            *(f"{entry[key]:.2f}" for key in shown)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown(report: Json) -> str:
    return "\n\n".join([
        *(table(title, rows) for title, rows in sections(report).items()), *faults(report),
        "In brackets are the round trips on the wire; for pages, those of the whole walk.",
        f"{report['machine']}; other work took {report['other_cpu_share']:.0%} of the CPU."])
