"""Fixtures for the console's tests, which share one browser and two servers."""

from contextlib import closing

import pytest
from browser import Console

from harness import Server
from harness.chromium import start_chromium
from harness.secure import PASSWORD, SecureServer


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def allowed_folder(tmp_path_factory):
    """Connectors may read below it."""
    return tmp_path_factory.mktemp("allowed")


@pytest.fixture(scope="session")
def chromium(downloads):
    driver = start_chromium(downloads)
    yield driver
    driver.quit()


@pytest.fixture(scope="session")
def open_server(allowed_folder):
    with Server(settings={"connectors.allowed_paths": allowed_folder}) as server:
        yield server


@pytest.fixture(scope="session")
def secure_server(allowed_folder):
    with SecureServer(tls=True, settings={"connectors.allowed_paths": allowed_folder}) as server:
        yield server


def lend(chromium, server, downloads, login=None):
    try:
        with closing(Console(chromium, server, downloads, login)) as console:
            yield console
    finally:
        server.check()
        server.client.delete_all_indices()


@pytest.fixture
def console(chromium, open_server, downloads):
    """On a server with no login and no indices."""
    yield from lend(chromium, open_server, downloads)


@pytest.fixture
def secure_console(chromium, secure_server, downloads):
    """Over TLS. Its first `open` logs in as `login`, the administrator."""
    yield from lend(chromium, secure_server, downloads, ("elastic", PASSWORD))


@pytest.fixture(params=["console", "secure_console"])
def either_console(request):
    """For a page's main task, which is tested with and without a login."""
    return request.getfixturevalue(request.param)
