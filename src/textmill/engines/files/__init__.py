"""The chunks of a file as frames. A verb changes the chunk in place."""

from textmill.engines.files.frames import ChunkFrame, Outcome, Setting, TableFrame
from textmill.engines.files.records import RecordFrame
from textmill.files.chunks import Chunk, TableChunk
from textmill.jobs.tally import Tally

__all__ = ["Outcome", "Setting", "TableFrame", "frame_of"]


def frame_of(chunk: Chunk, setting: Setting, tally: Tally) -> ChunkFrame:
    return (TableFrame if isinstance(chunk, TableChunk) else RecordFrame)(chunk, setting, tally)
