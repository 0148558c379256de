"""Runs etcd and three nodes on loopback until interrupted. Their data is then removed."""

import argparse
import signal
import sys
import time
from contextlib import suppress

from harness import ROOT, ServerError
from harness.cluster import Cluster

RETURN_SECONDS = 15


def greeting(cluster: Cluster) -> str:
    first, second, third = cluster
    nodes = "\n".join(f"  {node}  {node.url}  process {node.pid}  log {node.log_path}"
                      for node in cluster)
    return f"""
The cluster is up; Ctrl-C stops it and removes its data.

{nodes}

Try these in another terminal, in {ROOT}:

  build/trawl load --url {first.url} books examples/books.ndjson
  build/trawl search --url {second.url} books 'sea'
  curl '{second.url}/_cat/shards?v'
  kill -9 {first.pid}    # {first} comes back after {RETURN_SECONDS} s
  build/trawl search --url {third.url} books 'sea'
  curl '{third.url}/_cluster/health?pretty'
"""


def revive_nodes(cluster: Cluster) -> None:
    while True:
        time.sleep(0.2)
        for node in cluster:
            if node.process and node.process.poll() is not None:
                print(f"{node} has ended with status {node.wait()}", flush=True)
                time.sleep(RETURN_SECONDS)
                print(f"{node} is back, as process {node.start().pid}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/cluster", description=__doc__)
    parser.add_argument("--port", type=int, default=9200,
                        help="of the first node; the others take the next two (default 9200)")
    first_port = parser.parse_args().port
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), Cluster(0) as cluster:
            for port in range(first_port, first_port + 3):
                cluster.add({"http.port": port})
            cluster.wait_for_green()
            print(greeting(cluster), flush=True)
            revive_nodes(cluster)
    except ServerError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
