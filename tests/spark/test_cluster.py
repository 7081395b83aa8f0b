"""A standalone master and two workers on loopback, whose Python gets textmill from --archives."""

import json
import os
import shutil
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

import textmill as tm
from tests.spark import environments
from tests.spark.support import (
    IS_CONNECT,
    SPARK_HOME,
    as_options,
    free_port,
    listens,
    running,
    server_environment,
    wait_for,
)

pytestmark = [
    pytest.mark.spark,
    pytest.mark.cluster,
    pytest.mark.skipif(
        sys.platform != "linux" or IS_CONNECT, reason="The cluster needs Linux, and no SPARK_REMOTE."
    ),
]

ROWS = 40_000
SETTINGS = [
    "spark.driver.host=127.0.0.1",
    "spark.executor.memory=512m",
    "spark.sql.adaptive.enabled=false",  # It would merge the few rows into one task.
    "spark.sql.execution.arrow.maxRecordsPerBatch=1000",
    "spark.sql.shuffle.partitions=8",
    "spark.ui.enabled=false",
]


def start_cluster(stack, folder, python):
    """The master's URL."""
    port, log = free_port(), folder / "master.log"
    url = f"spark://127.0.0.1:{port}"
    for name in "home", "tmp":
        (folder / name).mkdir()
    environment = server_environment(folder) | {
        "HOME": folder / "home",
        "TMPDIR": folder / "tmp",
        "PYSPARK_PYTHON": python,
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }
    for name in "PYTHONPATH", "XDG_CACHE_HOME":
        environment.pop(name, None)

    def start(role, log, *arguments):
        command = [SPARK_HOME / "bin" / "spark-class", f"org.apache.spark.deploy.{role}"]
        command += ["--host", "127.0.0.1", "--webui-port", 0, *arguments]
        return stack.enter_context(running(command, log, environment))

    wait_for(lambda: listens(port), start("master.Master", log, "--port", port), log)
    for name in "ab":
        options = ["--cores", 1, "--memory", "1g", "--work-dir", folder / "work" / name]
        start("worker.Worker", folder / f"worker-{name}.log", *options, url)
    return url


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One application does all the work, since each would have to unpack the environment again."""
    import venv_pack

    folder = tmp_path_factory.mktemp("cluster")
    bare, old = environments.create(folder / "bare"), environments.create(folder / "old", "0.0.1")
    environments.create(folder / "packed", tm.__version__)
    archive = venv_pack.pack(str(folder / "packed"), str(folder / "environment.tar.gz"), compress_level=0)
    shutil.rmtree(folder / "packed")
    with ExitStack() as stack:
        stack.callback(os.remove, archive)
        stack.callback(shutil.rmtree, folder / "work", ignore_errors=True)
        command = [SPARK_HOME / "bin" / "spark-submit", "--master", start_cluster(stack, folder, bare)]
        command += ["--archives", f"{archive}#environment"]
        command += as_options(SETTINGS)
        command += [Path(__file__).with_name("cluster_job.py"), folder, bare, old]
        pythons = {"PYSPARK_DRIVER_PYTHON": sys.executable, "PYSPARK_PYTHON": "./environment/bin/python"}
        log = folder / "driver.log"
        driver = stack.enter_context(running(command, log, server_environment(folder) | pythons))
        wait_for((folder / "victim").exists, driver, log)
        os.kill(int((folder / "victim").read_text()), signal.SIGKILL)
        wait_for(lambda: driver.poll() == 0, driver, log)
    failures = json.loads((folder / "failures.json").read_text())
    return SimpleNamespace(
        folder=folder, log=log.read_text(), bare=failures[str(bare)], old=failures[str(old)]
    )


def texts(folder):
    return pq.read_table(folder).sort_by("id")["text"].to_pylist()


def test_cold_workers_start_at_once_from_the_packed_environment(run):
    prefixes = [Path(each.read_text()) for each in (run.folder / "arrived").iterdir()]
    assert sorted(each.relative_to(run.folder / "work").parts[0] for each in prefixes) == ["a", "b"]
    assert texts(run.folder / "cold") == [f"Zelda & dog {row}" for row in range(ROWS)]


def test_workers_write_nothing_of_their_own(run):
    assert not list((run.folder / "home").iterdir())
    assert not list((run.folder / "tmp").glob("*textmill*"))


def test_killing_an_executor_leaves_the_output_right(run):
    assert "Lost executor" in run.log
    expected = [f"{'Zelda' if row % 2 else '*****'} & dog {row}" for row in range(ROWS)]
    assert texts(run.folder / "killed") == expected


@pytest.mark.parametrize(
    ("python", "reason"), [("bare", "No module named 'textmill'"), ("old", "it has textmill 0.0.1")]
)
def test_a_worker_without_this_version_says_what_to_install(run, python, reason):
    failure, status = getattr(run, python)
    message = f"({reason}). Install textmill {tm.__version__} on every worker"
    assert message in failure
    assert status == 2
    assert any(line.startswith("textmill") and message in line for line in run.log.splitlines())
