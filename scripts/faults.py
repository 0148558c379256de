"""Writes to three nodes while they, their links and etcd fail, and checks that nothing is lost."""

import argparse
import signal
import sys
import time
from datetime import datetime, timezone
from pathlib import Path

from harness import ROOT
from harness.faults.trial import run_trial


def say(text: str) -> None:
    """With the time of the nodes' logs, and that of the history."""
    print(f"{datetime.now(timezone.utc):%T.%f}"[:-3], f"({time.monotonic():.2f})", text, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="default 1")
    parser.add_argument("--faults", type=int, default=200, help="how many (default 200)")
    parser.add_argument("--evidence", type=Path, default=ROOT / "build/faults", metavar="DIR",
                        help="where to leave the history and the logs (default build/faults)")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped.
    report = run_trial(arguments.seed, arguments.faults, arguments.evidence, say)
    print(report)
    return 1 if report.violations else 0


if __name__ == "__main__":
    sys.exit(main())
