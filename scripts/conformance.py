"""Runs the conformance kit, and fails if a group passes fewer cases than are recorded."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import ROOT, Server, until
from harness.cluster import Cluster
from harness.etcd import free_port

RECORD = ROOT / "tests/conformance.json"
SETTINGS = {"node.attr.testattr": "test"}
REASON_CHARACTERS = 300
CROSS_CLUSTER, REMOTE_ALIAS = "crosscluster", "my_remote_cluster"
# The kit has no group for these cases.
SELECTIONS = {"async": ["--group", "later", "--only", "*async_search*"]}

Cases = dict[str, Any]  # The kit's result for each, by its name.


def run_kit(kit: Path, group: str, url: str, options: list[str]) -> Cases:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        run = subprocess.run(
            [sys.executable, kit / "run", "--url", url, "--min-pass", "0", "--json", results,
             *SELECTIONS.get(group, ["--group", group]), *options], capture_output=True, text=True)
        if run.returncode:
            raise SystemExit(f"The kit could not run {group}:\n{run.stderr}")
        return {case["id"]: case for case in json.loads(results.read_text())["cases"]}


@contextmanager
def surroundings(group: str) -> Iterator[tuple[list[str], list[str]]]:
    """The flags for the server under test, and those for the kit."""
    if group != CROSS_CLUSTER:
        with tempfile.TemporaryDirectory() as repositories:
            yield ["-E", f"path.repo={repositories}"], []
        return
    port = free_port()
    with Server("--transport-port", str(port)) as remote, tempfile.NamedTemporaryFile() as config:
        Path(config.name).write_text(json.dumps({"cluster.remote": {
            REMOTE_ALIAS: {"seeds": [f"127.0.0.1:{port}"], "skip_unavailable": False},
            "connections_per_cluster": 1}}))
        yield ["--config", config.name], ["--remote-url", remote.url]


def run_on(server: Server, kit: Path, group: str, options: list[str]) -> Cases:
    if group == CROSS_CLUSTER:
        until(lambda: bool(server.client.get("/_remote/info")[REMOTE_ALIAS]["connected"]))
    return run_kit(kit, group, server.url, options)


def run_alone(kit: Path, group: str) -> Cases:
    with surroundings(group) as (flags, options), Server(*flags, settings=SETTINGS) as server:
        return run_on(server, kit, group, options)


def run_in_cluster(kit: Path, group: str) -> Cases:
    with surroundings(group) as (flags, options), Cluster(0, settings=SETTINGS) as cluster:
        for _ in range(3):
            node = cluster.add(start=False)
            node.args += flags
            node.start()
        cluster.wait_for_green()
        return run_on(cluster[0], kit, group, options)


def run_groups(run: Callable[[Path, str], Cases], kit: Path, groups: list[str]) -> dict[str, Cases]:
    """All at once, each on its own server, since some cases only wait for a timeout."""
    with ThreadPoolExecutor(len(groups)) as pool:
        return dict(zip(groups, pool.map(lambda group: run(kit, group), groups)))


def count_passes(cases: Cases) -> int:
    return sum(case["status"] == "passed" for case in cases.values())


def compare(alone: dict[str, Cases], together: dict[str, Cases]) -> None:
    for group, cases in together.items():
        for name, case in cases.items():
            if case["status"] != alone[group][name]["status"]:
                print(f"{case['status']} only in the cluster: {name}")
                if case["reason"]:
                    print("   ", " ".join(case["reason"].split())[:REASON_CHARACTERS])
    for group, cases in together.items():
        print(f"{group:<14}{count_passes(cases):>5} passed in the cluster, "
              f"{count_passes(alone[group]):>4} on a single node")


def main() -> int:
    recorded: dict[str, int] = json.loads(RECORD.read_text())
    recorded |= {group: 0 for group in (CROSS_CLUSTER, *SELECTIONS) if group not in recorded}
    parser = argparse.ArgumentParser(prog="scripts/conformance", description=__doc__)
    parser.add_argument("--kit", type=Path, default=ROOT.parent / "shared/conformance",
                        help="default ../shared/conformance")
    parser.add_argument("--group", action="append", choices=recorded, help="default all")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--record", action="store_true",
                      help=f"write the counts to {RECORD.relative_to(ROOT)}")
    mode.add_argument("--cluster", action="store_true",
                      help="list the cases that end otherwise through one node of three")
    arguments = parser.parse_args()
    if not (arguments.kit / "run").exists():
        parser.error(f"there is no kit in {arguments.kit}")

    groups = arguments.group or list(recorded)
    alone = run_groups(run_alone, arguments.kit, groups)
    if arguments.cluster:
        compare(alone, run_groups(run_in_cluster, arguments.kit, groups))
        return 0
    passed = {group: count_passes(cases) for group, cases in alone.items()}
    # A few cases have scores that depend on whether a background merge has run yet.
    for group in groups:
        if passed[group] < recorded[group]:
            passed[group] = max(passed[group], count_passes(run_alone(arguments.kit, group)))
    dropped = [group for group in groups if passed[group] < recorded[group]]
    for group in groups:
        note = "  DROPPED" if group in dropped else ""
        print(f"{group:<14}{passed[group]:>5} passed, {recorded[group]:>4} recorded{note}")
    if arguments.record:
        RECORD.write_text(json.dumps(recorded | passed, indent=2) + "\n")
        return 0
    return 1 if dropped else 0


if __name__ == "__main__":
    sys.exit(main())
