"""Spark Connect, against a server on loopback.

A process is either a classic driver or a Connect client, so each client is a process of its own.
"""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.spark.support import (
    IS_CONNECT,
    SPARK_HOME,
    as_options,
    free_port,
    listens,
    python,
    rerun,
    running,
    server_environment,
    wait_for,
)

pytestmark = pytest.mark.spark

SELECTION = [
    "tests/spark/test_nesting.py::test_a_whole_frame_keeps_its_types_and_other_values",
    "tests/spark/test_nesting.py::test_a_bare_column",
    "tests/spark/test_once.py::test_each_row_reaches_python_once[explode]",
    "tests/spark/test_sql.py::test_every_verb_is_callable_in_sql",
    "tests/spark/test_frames.py::test_names_with_dots_spaces_and_backticks",
    "tests/spark/test_frames.py::test_names_follow_the_sessions_case_rule",
    "tests/spark/test_frames.py::test_metadata_and_order_are_kept",
    "tests/spark/test_plans.py::test_verbs_in_a_row_cross_once",
    "tests/spark/test_plans.py::test_nested_verbs_on_a_column_cross_once",
    "tests/spark/test_plans.py::test_columns_of_the_frames_between_can_still_be_named",
    "tests/spark/test_spans.py::test_a_span_with_no_row_fails_any_query[count]",
    "tests/spark/test_spans.py::test_tables_of_another_engine_work_both_ways[arrow]",
]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    if IS_CONNECT or not any(SPARK_HOME.glob("jars/spark-connect_*.jar")):
        pytest.skip(
            "This needs a PySpark that brings its own Connect server (4.0 or later), and no SPARK_REMOTE."
        )
    folder, port = tmp_path_factory.mktemp("connect"), free_port()
    settings = [
        "spark.connect.grpc.binding.address=127.0.0.1",
        f"spark.connect.grpc.binding.port={port}",
        "spark.ui.enabled=false",
    ]
    command = [SPARK_HOME / "bin" / "spark-submit", "--master", "local[2]", *as_options(settings)]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    log = folder / "server.log"
    with running(command, log, server_environment(folder)) as server:
        wait_for(lambda: listens(port), server, log)
        yield f"sc://127.0.0.1:{port}"


def test_what_connect_does_in_its_own_way(address):
    assert rerun(*SELECTION, SPARK_REMOTE=address) >= len(SELECTION)


@pytest.mark.slow
def test_everything_else(address):
    assert rerun("tests/spark", "tests/test_cases.py", SPARK_REMOTE=address) > 70


def test_the_command_line_takes_a_connect_url(address, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n007,Zelda ran\n8,nobody\n")
    (tmp_path / "spans.csv").write_text("id,start,end,text\n007,0,5,Zelda\n")
    line = "mask in.csv -o out.parquet --column text --spans spans.csv --on id"
    python("-m", "textmill", *line.split(), "--spark", address, folder=tmp_path)
    written = pq.read_table(tmp_path / "out.parquet").sort_by("id")
    assert written == pa.table({"id": ["007", "8"], "text": ["***** ran", "nobody"]})
