"""Writes the members of WebDataset shards: plain tars, in which adjacent files with one stem are a sample."""

import functools
import io
import itertools
import json
import os
import tarfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import numpy as np

from voxelgym.datasets.spool import Spool

_COPY_BYTES = 1 << 20


class Member(NamedTuple):
    """One file of a sample. Its bytes are read only as they are written."""

    field: str  # what follows the sample's key in its name, such as "rewards.npy"
    size: int
    pieces: Iterable[bytes]


@dataclass(frozen=True)
class Sample:
    """One episode."""

    key: str
    seed: int
    frames: int
    members: list[Member]


def json_member(value: Any) -> Member:
    """Return the sample's `json` field."""
    data = json.dumps(value).encode()
    return Member("json", len(data), [data])


def array_member(name: str, value: np.ndarray | Mapping[str, Any]) -> Member:
    """Return an array as an npy file, or a dict of them as an npz file."""
    file, is_dict = io.BytesIO(), isinstance(value, Mapping)
    if isinstance(value, Mapping):
        np.savez(file, **value)
    else:
        np.save(file, value, allow_pickle=False)
    return Member(f"{name}.{'npz' if is_dict else 'npy'}", file.tell(), [file.getvalue()])


def spooled_member(spool: Spool, name: str, world: int, steps: int) -> Member:
    """Return one world's first steps of a spool's field as an npy file."""
    (dtype, shape), header = spool.layouts[name], io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": dtype.str, "fortran_order": False, "shape": (steps, *shape)})
    pieces = itertools.chain([header.getvalue()], spool.pieces(name, world, steps))
    return Member(f"{name}.npy", header.tell() + steps * spool.step_bytes(name), pieces)


def file_member(field: str, file: IO[bytes]) -> Member:
    """Return all of an open file."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return Member(field, size, iter(functools.partial(file.read, _COPY_BYTES), b""))


def write_sample(tar: IO[bytes], sample: Sample) -> None:
    """Append a sample to a tar. No time or owner is stored, so equal samples give equal bytes."""
    for member in sample.members:
        header = tarfile.TarInfo(f"{sample.key}.{member.field}")
        header.size = member.size
        tar.write(header.tobuf(tarfile.PAX_FORMAT))
        tar.writelines(member.pieces)
        tar.write(bytes(-member.size % tarfile.BLOCKSIZE))


def end_tar(tar: IO[bytes]) -> None:
    """Write the two empty blocks that end a tar."""
    tar.write(bytes(2 * tarfile.BLOCKSIZE))
