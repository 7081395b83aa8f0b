"""Fixtures for running the command in a folder of its own."""

import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from textmill.cli import main
from textmill.files import streams


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("TEXTMILL_HASH_KEY", "TEXTMILL_ENCRYPTION_KEY", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def write():
    """Writes a file exactly as given: no line end is translated."""

    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capsysbinary):
    """Runs a command line in this process, and checks its exit status."""

    def run(line, status=0):
        got = main(shlex.split(line))
        out, err = (each.decode() for each in capsysbinary.readouterr())
        assert got == status, err
        assert "unexpected" not in err
        return Outcome(got, out, err)

    return run


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a small file span many blocks."""
    monkeypatch.setattr(streams, "BLOCK_BYTES", 64)
