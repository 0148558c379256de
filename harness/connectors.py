"""A connector whose jobs the server runs, driven through the REST API."""

from collections.abc import Mapping
from typing import Any

from harness.client import Client
from harness.server import PATIENCE_SECONDS

FINISHED = ("completed", "canceled", "error")
PAGE = 5000


class Connector:
    """Creates the connector, or replaces one of that id. Its index is named after it by default."""

    def __init__(self, client: Client, id: str, service_type: str, values: Mapping[str, Any],
                 index: str | None = None) -> None:
        self.client = client
        self.id = id
        self.index = index or id
        self.path = f"/_connector/{id}"
        client.put(self.path, {"index_name": self.index, "service_type": service_type})
        self.configure(**values)

    def record(self) -> Any:
        return self.client.get(self.path)

    def update(self, part: str, **body: Any) -> None:
        """`update("filtering", rules=[...])` is a PUT to `_filtering`."""
        self.client.put(f"{self.path}/_{part}", body)

    def configure(self, **values: Any) -> None:
        """Fields that are not named keep their values."""
        self.update("configuration", values=values)

    def use_pipeline(self, name: str) -> None:
        self.update("pipeline", pipeline={"name": name, "extract_binary_content": True,
                                          "reduce_whitespace": False, "run_ml_inference": False})

    def start(self, **job: Any) -> str:
        """The id of a new job: `start(job_type="incremental", force=True)`."""
        return str(self.client.post("/_connector/_sync_job", {"id": self.id, **job})["id"])

    def job(self, job_id: str) -> Any:
        return self.client.get(f"/_connector/_sync_job/{job_id}")

    def jobs(self, **params: Any) -> Any:
        """The newest first."""
        return self.client.get("/_connector/_sync_job", connector_id=self.id, **params)["results"]

    def cancel(self, job_id: str) -> None:
        self.client.put(f"/_connector/_sync_job/{job_id}/_cancel")

    def wait(self, job_id: str) -> Any:
        """The job once it has ended, however it did."""
        job = self.client.get(f"/_connector/_sync_job/{job_id}", wait_for_completion=True,
                              timeout=f"{int(PATIENCE_SECONDS)}s")
        if job["status"] not in FINISHED:
            raise TimeoutError(f"the job has not ended after {PATIENCE_SECONDS} s: {job}")
        return job

    def sync(self, **job: Any) -> Any:
        """Runs a job to its end. The caller judges its `status`."""
        return self.wait(self.start(**job))

    def documents(self, index: str | None = None) -> dict[str, Any]:
        """The source of every document in the connector's index, or in another, by id."""
        index = index or self.index
        if self.client.request("POST", f"/{index}/_refresh").status == 404:
            return {}
        found: dict[str, Any] = {}
        page = self.client.search(index, {"size": PAGE, "sort": "_doc"}, scroll="1m")
        while hits := page["hits"]["hits"]:
            found.update((hit["_id"], hit["_source"]) for hit in hits)
            page = self.client.post("/_search/scroll",
                                    {"scroll": "1m", "scroll_id": page["_scroll_id"]})
        self.client.request("DELETE", "/_search/scroll", {"scroll_id": page["_scroll_id"]})
        return found

    def failures(self) -> Any:
        """The documents that failed and have not been synced since, each with its `reason`."""
        return self.client.get(f"{self.path}/_failures", size=1000)["results"]

    def remove(self) -> None:
        """Deletes the connector and its jobs, but not its index."""
        self.client.delete(self.path, hard=True, delete_sync_jobs=True)
