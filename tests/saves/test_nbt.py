"""The NBT reader and writer, against nbtlib and real files."""

import gzip
import hashlib
import struct

import nbtlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from save_scenes import real_files

from voxelgym.saves import nbt


def summarised(value):
    if isinstance(value, bytes):
        return {"byte_array_len": len(value), "sha256": hashlib.sha256(value).hexdigest()}
    if isinstance(value, dict):
        return {name: summarised(part) for name, part in value.items()}
    return list(map(summarised, value)) if isinstance(value, list) else value


def test_every_reference_file_reads_as_expected():
    folder, files = real_files()
    assert len(files) == 8
    for name, expected in files.items():
        root_name, root = nbt.loads((folder / name).read_bytes())
        assert (root_name, summarised(root)) == (expected["root_name"], expected["value"]), name


def test_nbtlib_reads_each_type_that_we_write(tmp_path):
    numbers = [np.int8(-1), np.int16(-300), np.int32(2**31 - 1), np.int64(-(2**63)), np.float32(0.5), np.float64(0.1)]
    root = {str(place): number for place, number in enumerate(numbers)}
    root |= {"bytes": b"\x01\xff", "é": "日本", "none": [], "lists": [[{"a": np.int8(1)}], []]}
    (tmp_path / "a.dat").write_bytes(nbt.dumps(root))
    read = nbtlib.load(tmp_path / "a.dat")
    assert [(read[str(place)].tag_id, read[str(place)]) for place in range(6)] == list(enumerate(numbers, 1))
    assert read["bytes"].tolist() == [1, -1] and read["é"] == "日本" and read["none"] == []
    assert read["lists"][0][0]["a"] == 1
    assert nbt.loads(nbt.dumps(root)) == ("", root)


def test_text_is_written_as_java_writes_it():
    assert b"\xc0\x80\xed\xa0\xbd\xed\xb9\x82" in gzip.decompress(nbt.dumps({"text": "\0🙂"}))
    assert nbt.loads(b"\x0a\0\0\x08\0\x01a\0\x04" + "🙂".encode() + b"\0")[1] == {"a": "🙂"}


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(max_size=30))
def test_any_text_comes_back(text):
    assert nbt.loads(nbt.dumps({text: text}))[1] == {text: text}


def listing(kind, count):
    return b"\x0a\0\0\x09\0\x01a" + struct.pack(">bi", kind, count)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n", "not an NBT file.*PNG"),
        (nbt.dumps({"a": bytes(99)})[:-9], "cut short"),
        (nbt.dumps({"a": bytes(99)})[:-8] + bytes(8), "damaged"),
        (gzip.compress(b"\x0a" + bytes(nbt.MAX_FILE_BYTES), 1), "limit of 8,388,608 bytes"),
        (b"\x0a\0\0" * 100_000, "deeper than the limit of 32"),
        (listing(6, 2**31 - 1), "limit of 500,000 tags"),
        (listing(10, 2**31 - 1) + bytes(600_000), "limit of 500,000 tags"),
        (listing(0, 2**31 - 1), "no type of tag 0"),
        (listing(1, -1), "a length is -1"),
        (b"\x0a\0\0\x07\0\x01a\x7f\xff\xff\xff", "cut short"),
        (b"\x0a\0\x01\xff\0", "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        nbt.loads(data)


def test_the_files_of_a_world_share_an_allowance():
    allowance, data = nbt.ReadBudget(tags=5), nbt.dumps({"a": "b", "c": "d"})
    nbt.loads(data, allowance)
    with pytest.raises(ValueError, match="A saved world may hold"):
        nbt.loads(data, allowance)
