import pytest
from pack_files import OPAL, write_pack


@pytest.fixture
def ruby(tmp_path):
    return write_pack(tmp_path / "ruby")


@pytest.fixture
def opal(tmp_path):
    return write_pack(tmp_path / "opal", OPAL)
