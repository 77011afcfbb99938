"""One real Neo4j for each worker of the suite, and an environment that nothing leaks into."""

import os
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings
from xdist.scheduler import LoadScopeScheduling

from graph import server
from graph.home import Home
from graph.store import Store
from loaders.vision import models
from loaders.vision.encoder import open_encoder

settings.register_profile(
    "suite",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("suite")

# These say where to find what the tests need. They cannot point a test at anyone's collection.
KEPT = {"HYPERLENS_DATA", "HYPERLENS_JARS", "HYPERLENS_MAVEN_MIRROR", "HYPERLENS_TEST_RELEASE"}


def pytest_configure():
    """The workers inherit these. Each has one core, which spare threads would only take from it."""
    os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # no optimising compiler
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class ByFixtures(LoadScopeScheduling):
    """Keeps together the modules of a folder whose tests share one service."""

    def _split_scope(self, nodeid):
        folder = nodeid.partition("::")[0].rpartition("/")[0]
        return folder if folder.endswith(("/service", "/web")) else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return ByFixtures(config, log)


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers are still stopped
    with pytest.MonkeyPatch.context() as patch:
        for name in set(os.environ) - KEPT:
            if name.startswith(("NEO4J_", "HYPERLENS_")):
                patch.delenv(name)
        default = Home.at(tmp_path_factory.mktemp("default-home"))
        patch.setenv("HYPERLENS_HOME", str(default.path))
        patch.setenv(models.VARIABLE, "none")  # a test that wants the model asks for `vision`
        yield
        server.stop(default)


def release():
    """Ours, unless HYPERLENS_TEST_RELEASE names a later one, such as 2026.08.1."""
    version = os.environ.get("HYPERLENS_TEST_RELEASE")
    if not version:
        return None
    from graph.server.config import Release
    from graph.server.lock import resolve

    return Release(
        resolve(f"org.neo4j:neo4j:{version}"),
        "org.neo4j.server.Neo4jCommunity",
        # Otherwise it announces itself on the local network.
        {"dbms.fleet_manager.enabled": "false", "server.fleet_discovery.enabled": "false"},
    )


@pytest.fixture(scope="session")
def running_home(tmp_path_factory):
    """The home of the suite's server, as the last test left it."""
    home = Home.at(tmp_path_factory.mktemp("home"))
    (home.server / "web").mkdir(parents=True, exist_ok=True)  # later releases need it
    # Any free ports. The usual ones could go to another worker's server during a restart.
    (home.server / "pid").write_text("0 0 0")
    try:
        server.start(home, release())
        yield home
    finally:
        server.stop(home)


def empty(home):
    with Store(home) as store:
        store.cypher("MATCH (n) DETACH DELETE n", write=True)
    for path in set(home.path.iterdir()) - {home.server, home.password_file}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.fixture
def home(running_home, monkeypatch):
    """An empty home whose server is up. It is HYPERLENS_HOME, for commands in subprocesses too."""
    empty(running_home)
    monkeypatch.setenv("HYPERLENS_HOME", str(running_home.path))
    return running_home


@pytest.fixture
def store(home):
    with Store(home) as store:
        yield store


@pytest.fixture(scope="session")
def encoder():
    """The default image-text model."""
    if not models.installed():
        pytest.skip("needs the extra `vision`")
    return open_encoder(models.DEFAULT_MODEL)


@pytest.fixture
def vision(encoder, monkeypatch):
    """The same, and in use, for commands in subprocesses too."""
    monkeypatch.setenv(models.VARIABLE, encoder.name)
    return encoder
