"""Many clients at once. wrk sends the requests, as Python could not keep a fast server busy."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

CLIENTS = 64
SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for text in io.open(arguments[1], "rb"):read("*a"):gmatch("%Z+") do
    requests[#requests + 1] = text
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary)
  local failed = 0
  for _, count in pairs(summary.errors) do failed = failed + count end
  print(string.format("[%d, %d, %d]", summary.requests, failed, summary.duration))
end
"""


def replies_a_second(url: str, requests: Sequence[bytes], seconds: int) -> float:
    """Sends the encoded requests in turn, again and again. Any failure is an error."""
    with tempfile.TemporaryDirectory() as name:
        script, data = Path(name) / "send.lua", Path(name) / "requests"
        script.write_text(SCRIPT)
        data.write_bytes(b"\0".join(requests))
        run = subprocess.run(["wrk", "-t1", f"-c{CLIENTS}", f"-d{seconds}s", "--timeout", "60s",
                              "-s", script, url, "--", data],
                             capture_output=True, text=True, check=True)
    replies, failed, micros = map(int, json.loads(run.stdout.splitlines()[-1]))
    if failed or not replies:
        raise RuntimeError(f"{failed} of {replies} requests failed:\n{run.stdout}")
    return replies / micros * 1e6
