"""Writes scalars for TensorBoard.

torch's SummaryWriter writes from a thread of its own, where a full disk prints a traceback and can block the run.
"""

import io
import os
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from voxelgym.files import append_bytes


class TensorBoardWriter:
    """Writes a new event file in `folder`. TensorBoard hides what older files hold from `first_step` on."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time():017.6f}.{os.getpid()}"
        self._append(Event(file_version="brain.Event:2"))
        self._append(Event(step=first_step, session_log=SessionLog(status=SessionLog.START)))

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        """Write some scalars, by tag, at one step."""
        values = [Summary.Value(tag=name, simple_value=value) for name, value in scalars.items()]
        self._append(Event(step=step, summary=Summary(value=values)))

    def _append(self, event: Event) -> None:
        event.wall_time = time.time()
        RecordWriter(record := io.BytesIO()).write(event.SerializeToString())
        self._path.parent.mkdir(exist_ok=True)
        self._path.touch()
        append_bytes(self._path, record.getvalue())
