"""Runs the conformance kit, and fails if a group passes fewer cases than are recorded."""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ROOT, Server

RECORD = ROOT / "tests/conformance.json"


def count_passes(kit: Path, group: str) -> int:
    with Server(settings={"node.attr.testattr": "test"}) as server:
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder) / "results.json"
            run = subprocess.run(
                [sys.executable, kit / "run", "--url", server.url, "--group", group,
                 "--min-pass", "0", "--json", results], capture_output=True, text=True)
            if run.returncode:
                raise SystemExit(f"The kit could not run {group}:\n{run.stderr}")
            return int(json.loads(results.read_text())["groups"][group].get("passed", 0))


def main() -> int:
    recorded: dict[str, int] = json.loads(RECORD.read_text())
    parser = argparse.ArgumentParser(prog="scripts/conformance", description=__doc__)
    parser.add_argument("--kit", type=Path, default=ROOT.parent / "shared/conformance",
                        help="default ../shared/conformance")
    parser.add_argument("--group", action="append", choices=recorded, help="default all")
    parser.add_argument("--record", action="store_true",
                        help=f"write the counts to {RECORD.relative_to(ROOT)}")
    arguments = parser.parse_args()
    if not (arguments.kit / "run").exists():
        parser.error(f"there is no kit in {arguments.kit}")

    groups = arguments.group or list(recorded)
    # All at once, each on its own server, since some cases only wait for a timeout.
    with ThreadPoolExecutor(len(groups)) as pool:
        passed = dict(zip(groups, pool.map(lambda g: count_passes(arguments.kit, g), groups)))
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
