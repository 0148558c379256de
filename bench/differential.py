"""Puts seeded random writes and reads to an engine and to a reference, and prints each difference
with the smallest request that shows it. See docs/benchmarks.md."""

import argparse
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

from bench.cache import cache_folder
from bench.engine import Trawl
from bench.opensearch import FILTER_REWRITE, OpenSearch
from harness.model import Model
from harness.scenario.features import FEATURES, features_for
from harness.scenario.federation import Comparison, federated_scenario, start_federation
from harness.scenario.runner import RESULT_WINDOW, Reference, Remote, play
from harness.scenario.script import Scenario

SIZES = [40, 300, 1500, 300, 6000]
PEER_SETTINGS = {FILTER_REWRITE: 0}

# Given a seed, a number of documents and the names of features, yields each difference.
Player = Callable[[int, int, list[str]], Iterator[str]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/compare", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="the first seed (default 1)")
    add("--seeds", type=int, default=10, help="how many to run (default 10)")
    add("--documents", type=int, help=f"in a scenario (default one of {SIZES}, by seed)")
    add("--reads", type=int, default=200, help="in a scenario (default 200)")
    add("--check", choices=["trawl", "opensearch"], default="trawl", help="default trawl")
    add("--against", choices=["opensearch", "model", "federation"], default="opensearch",
        help="default opensearch; a federation is three clusters, checked against one")
    add("--feature", action="append", choices=sorted(FEATURES),
        help="use this one beside the basics (default two of them, by seed); may be repeated")
    add("--hold", action="store_true",
        help="stop at the first difference, and leave the servers running until interrupted")
    arguments = parser.parse_args()
    if arguments.check == arguments.against:
        parser.error("--check and --against must differ")
    if (arguments.check, arguments.against) == ("opensearch", "federation"):
        parser.error("only Trawl runs as a federation")
    if unknown := set(arguments.feature or []) - features_for(arguments.against).keys():
        parser.error(f"{arguments.against} cannot check {', '.join(sorted(unknown))}")
    if not 1 <= (arguments.documents or 1) <= RESULT_WINDOW * 0.9:
        parser.error("--documents must be 1 to 9000, so that one search can return them all")
    return arguments


def start(name: str, folder: Path, cleanup: ExitStack) -> Remote:
    engine = Trawl(folder / name) if name == "trawl" else OpenSearch(folder / name, PEER_SETTINGS)
    cleanup.callback(engine.stop)
    engine.start()
    print(f"{engine.name} is on {engine.url}", flush=True)
    # OpenSearch's merges keep recently deleted documents, for the recovery of replicas.
    return Remote(engine.client, engine.adapt, merge_purges=name == "trawl")


def features_of(seed: int, reference: str) -> list[str]:
    """One in turn, so that enough seeds in a row cover them all, and another at random."""
    names = list(features_for(reference))
    return sorted({names[seed % len(names)], Random(seed).choice(names)}) if names else []


def against_reference(arguments: argparse.Namespace, cleanup: ExitStack) -> Player:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=cache_folder())))
    folder.chmod(0o755)
    subject = start(arguments.check, folder, cleanup)
    peer = start("opensearch", folder, cleanup) if arguments.against == "opensearch" else None
    for_peer = "opensearch" in (arguments.check, arguments.against)

    def player(seed: int, documents: int, names: list[str]) -> Iterator[str]:
        reference: Reference = peer or Model()
        scenario = Scenario(seed, documents, arguments.reads, for_peer,
                            [FEATURES[name] for name in names])
        yield from play(scenario, subject, reference)
        for remote in filter(None, (subject, peer)):
            remote.client.delete_all_indices()
    return player


def across_clusters(reads: int, counts: Counter[str], cleanup: ExitStack) -> Player:
    federation = cleanup.enter_context(start_federation())
    print(f"One cluster with every index is on port {federation.whole.port}", flush=True)
    return lambda seed, documents, names: Comparison(
        federation, federated_scenario(seed, documents, reads, names), counts).play()


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped.
    differences, counts = 0, Counter[str]()
    with ExitStack() as cleanup:
        player = (across_clusters(arguments.reads, counts, cleanup)
                  if arguments.against == "federation" else against_reference(arguments, cleanup))
        for seed in range(arguments.seed, arguments.seed + arguments.seeds):
            documents = arguments.documents or SIZES[seed % len(SIZES)]
            # When OpenSearch checks the model, the basics are enough.
            by_seed = features_of(seed, arguments.against) if arguments.check == "trawl" else []
            names = arguments.feature or by_seed
            for report in player(seed, documents, names):
                differences += 1
                print(report, flush=True)
                if arguments.hold:
                    print("The servers are running; interrupt to stop them.", flush=True)
                    with suppress(KeyboardInterrupt):
                        signal.pause()
                    return 1
            print(f"seed {seed}: {documents} documents {' '.join(names)}", flush=True)
    for name, count in sorted(counts.items()):
        print(f"{count:>7} {name}")
    print(f"{differences} differences in {arguments.seeds} scenarios of {arguments.reads} reads")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
