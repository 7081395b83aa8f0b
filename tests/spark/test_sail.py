"""The Spark tests again, on a Sail server on loopback. Sail needs the PySpark 4.2 client, and no Java."""

import os
import sys
from importlib.util import find_spec

import pytest

from tests.spark.support import IS_CONNECT, free_port, listens, rerun, running, wait_for

pytestmark = pytest.mark.slow

SERVE = """
import sys
from pysail.spark import SparkConnectServer
SparkConnectServer("127.0.0.1", int(sys.argv[1])).start(background=False)
"""


@pytest.mark.skipif(IS_CONNECT or not find_spec("pysail"), reason="This needs pysail, and no SPARK_REMOTE.")
def test_on_sail(tmp_path):
    port, log = free_port(), tmp_path / "server.log"
    with running([sys.executable, "-c", SERVE, port], log, os.environ) as server:
        wait_for(lambda: listens(port), server, log)
        passed = rerun(
            "tests/spark",
            "tests/test_cases.py",
            SPARK_REMOTE=f"sc://127.0.0.1:{port}",
            TEXTMILL_TEST_ON_SAIL="1",
        )
    assert passed > 50
