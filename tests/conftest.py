import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests import engines

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # Short queries never repay more.


def pytest_runtest_setup(item):
    if item.get_closest_marker("spark") and not (
        find_spec("pyspark") and (shutil.which("java") or {"JAVA_HOME", "SPARK_REMOTE"} & os.environ.keys())
    ):
        if os.environ.get("TEXTMILL_REQUIRE_SPARK"):
            pytest.fail("The Spark tests are required, and Java or PySpark is missing.")
        pytest.skip("The Spark tests need Java and PySpark.")


@pytest.fixture(scope="session")
def data():
    """The folder of public test suites and corpora."""
    folder = Path(os.environ.get("TEXTMILL_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("The public test data is absent. Set TEXTMILL_TEST_DATA to its folder.")
    return folder


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One session for the whole run: the Connect server in SPARK_REMOTE if that is set, or a local one."""
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.config("spark.sql.shuffle.partitions", "2")
    if "SPARK_REMOTE" not in os.environ:
        builder = (
            builder.master("local[2]")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
        )
        builder = builder.config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
    session = builder.getOrCreate()
    yield session
    session.stop()


def _parameters(names):
    return [pytest.param(name, marks=[pytest.mark.spark] * name.startswith("spark")) for name in names]


def _engine(request):
    if request.param.startswith("polars"):
        pytest.importorskip("polars")
    return engines.ENGINES[request.param](
        request.getfixturevalue("spark") if request.param.startswith("spark") else None
    )


@pytest.fixture(params=_parameters(engines.FRAMES))
def engine(request):
    """Each kind of frame in turn."""
    return _engine(request)


@pytest.fixture(params=_parameters(engines.ENGINES))
def door(request):
    """Each kind of frame, then each kind of column."""
    return _engine(request)
