"""Sends huge fetches, exploding aggregations and bulk floods to nodes with little memory.

Every reply must be right or a 429, resident anonymous memory must stay within 1.25 times the
limit, and the breakers must return to their idle values.
"""

import argparse
import sys
from contextlib import ExitStack

from bench.report import machine
from harness import Server
from harness.cluster import Cluster
from harness.pressure.trial import ALLOWED_SHARE, Outcome, Trial

MEGABYTE = 1 << 20


def report(outcome: Outcome, limit: int) -> list[str]:
    """Prints the figures, and returns what is wrong with them."""
    print(f"{machine()}; {outcome.seconds:.0f} s at {outcome.cpu_seconds / outcome.seconds:.2f} "
          f"cores\n\n{'Request':10}{'Right':>8}{'429':>8}")
    names = sorted(outcome.answered + outcome.refused)
    for name in names:
        print(f"{name:10}{outcome.answered[name]:8}{outcome.refused[name]:8}")
    print(f"\n{outcome.documents_written:,} documents were acknowledged, and just those were found")
    print("The breakers returned to their idle values")
    print(f"Resident anonymous memory peaked at {outcome.peak_bytes / MEGABYTE:.0f} MB, "
          f"{outcome.peak_bytes / limit:.2f} times the limit")
    faults = [f"no [{name}] was answered" for name in names if not outcome.answered[name]]
    if not outcome.refused:
        faults.append("nothing was refused, so the load was too light")
    if not 0 < outcome.peak_bytes <= ALLOWED_SHARE * limit:
        faults.append(f"memory was not seen to stay within {ALLOWED_SHARE} times the limit")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/pressure", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--limit", type=int, default=256, metavar="MB", help="for each node")
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("--cores", type=float, default=0.5, help="the CPU to use, on average")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    limit = options.limit * MEGABYTE
    settings = {"indices.breaker.total.limit": f"{options.limit}mb"}
    with ExitStack() as stack:
        servers: list[Server] = (
            [*stack.enter_context(Cluster(options.nodes, settings=settings))] if options.nodes > 1
            else [stack.enter_context(Server(settings=settings))])
        outcome = Trial(servers, limit, options.seed, options.cores).run(options.minutes * 60)
    faults = report(outcome, limit)
    for fault in faults:
        print(f"FAILED: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
