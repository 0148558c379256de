"""The Cluster page."""

import pytest
from browser import MARKUP

from harness.secure import PASSWORD

pytestmark = pytest.mark.plain


def test_health_shards_and_skew_are_shown_and_a_task_is_cancelled(either_console):
    console, client = either_console, either_console.client
    client.put("/orders", {"settings": {"number_of_shards": 3}})
    client.bulk("orders", [{"index": {"routing": MARKUP}}, {"n": 1}] * 30, refresh=True)
    task = client.post("/orders/_update_by_query", wait_for_completion=False, scroll_size=1,
                       requests_per_second=0.01)["task"]
    console.open("cluster")
    console.sees("a single node holds no replicas")
    console.sees("leader")
    console.sees("Write buffers")
    console.press("orders")
    console.sees(f"{MARKUP} (30)")
    assert console.texts("td .cluster-copy.primary") == ["0", "1", "2"]
    assert console.texts("td .cluster-copy.unassigned") == ["0", "1", "2"]
    assert client.get("/orders/_shard_skew")["indices"]["orders"]["skew"] == 3
    assert console.texts("[aria-label=Shards] td.number .badge") == ["3"]
    console.press("Cancel")
    assert client.get(f"/_tasks/{task}", wait_for_completion=True)["response"]["canceled"]


def test_many_indices_are_paged_and_found_and_the_page_refreshes(console):
    for number in range(20):
        console.client.put(f"/logs-{number}", {"settings": {"number_of_replicas": number // 19}})
    console.open("cluster")
    console.sees("1 to 15 of 20")
    assert console.texts(".cluster-index")[:3] == ["logs-19", "logs-0", "logs-1"]
    console.client.delete("/logs-19")
    console.press("Next indices")
    console.until(lambda: console.texts(".cluster-index")[-1] == "logs-18")
    console.type("[name=filter]", "s-7")
    console.until(lambda: console.texts(".cluster-index") == ["logs-7"])
    console.until(lambda: console.texts("[aria-label=Health] .badge") == ["green"])


def test_a_user_without_monitor_is_told_what_is_needed(secure_console):
    console = secure_console
    console.server.as_user("reader", {"indices": [{"names": ["*"], "privileges": ["read"]}]})
    console.login = ("reader", PASSWORD)
    console.open("cluster")
    console.until(lambda: "monitor privilege" in "".join(console.texts("[aria-label=Nodes]")))
    assert not console.all(".problem")
