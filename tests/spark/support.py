"""What the Spark tests share. PySpark is imported late, so that they can be collected without it."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

import textmill as tm

ROOT = Path(__file__).parents[2]

if find_spec("pyspark"):
    import pyspark
    from pyspark.sql import functions as F
    from pyspark.sql import types as T

    VERSION = tuple(map(int, pyspark.__version__.split(".")[:2]))
    SPARK_HOME = Path(pyspark.__file__).parent
else:
    F = T = SPARK_HOME = None
    VERSION = (0, 0)

#: Whether Spark has `arrow_udf`.
IS_RECENT = VERSION >= (4, 1)
IS_CONNECT = "SPARK_REMOTE" in os.environ
#: Whether SPARK_REMOTE is a Sail server, as `test_sail.py` arranges.
IS_SAIL = "TEXTMILL_TEST_ON_SAIL" in os.environ
#: Whether the planner leaves a filter above a costly expression, so that verbs need no generator.
SPARES_COSTLY = VERSION >= (4, 2) and not IS_SAIL


def not_on_sail(lacks):
    return pytest.mark.skipif(IS_SAIL, reason=f"Sail lacks {lacks}.")


def rows(frame):
    """Plain tuples, in an order that does not depend on the plan."""
    return sorted(map(tuple, frame.collect()), key=repr)


def plan_of(frame, capsys, mode="simple"):
    capsys.readouterr()
    frame.explain(mode)
    return capsys.readouterr().out


def crosses(frame, capsys, times):
    """Whether rows go to Python so many times. Sail's Python is in its own process, and nothing crosses."""
    return IS_SAIL or len(re.findall(r"EvalPython|MapInArrow", plan_of(frame, capsys))) == times


class Witness:
    """A finder that finds each text's first character, and writes down each text that reaches it."""

    def __init__(self, path):
        def look(texts):
            with open(path, "a") as log:
                log.write("".join(f"{text}\n" for text in texts))
            return [[(0, 1)] for _ in texts]

        self._path, self.finder = path, tm.finder(look)

    def seen(self):
        """The texts since it was last asked."""
        texts = sorted(self._path.read_text().splitlines())
        self._path.write_text("")
        return texts


def failure_of(action):
    """All that a failed query says, the JVM's part included."""
    with pytest.raises(Exception) as caught:
        action()
    return str(caught.value)


@contextmanager
def setting(spark, **settings):
    """`ansi_enabled` stands for `spark.sql.ansi.enabled`."""
    names = {"spark.sql." + name.replace("_", "."): value for name, value in settings.items()}
    before = {name: spark.conf.get(name, None) for name in names}
    for name, value in names.items():
        spark.conf.set(name, value)
    try:
        yield
    finally:
        for name, value in before.items():
            spark.conf.unset(name) if value is None else spark.conf.set(name, value)


def python(*arguments, folder=ROOT, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    return done.stdout


def rerun(*tests, **environment):
    """These Spark tests in a process of their own, and how many of them passed."""
    said = python(
        "-m", "pytest", "-q", "-m", "spark and not slow", "-p", "no:cacheprovider", *tests, **environment
    )
    return int(re.search(r"(\d+) passed", said.splitlines()[-1])[1])


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, log, environment):
    """A process in a group of its own, which is ended with it."""
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            env={name: str(value) for name, value in environment.items()},
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_for(condition, process, log):
    deadline = time.monotonic() + 600
    while not (result := condition()):
        if (process.poll() is not None and not condition()) or time.monotonic() > deadline:
            pytest.fail(f"{log.name} ends:\n{log.read_text()[-4000:]}")
        time.sleep(0.1)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def server_environment(folder):
    """For Spark's own scripts: listen on loopback, and keep scratch files in `folder`."""
    return os.environ | {
        "SPARK_HOME": SPARK_HOME,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": folder,
    }


def as_options(settings):
    return [word for each in settings for word in ("--conf", each)]
