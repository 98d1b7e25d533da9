import os

import pytest

import windthrow as wt
from windthrow.core.files import read_file, write_file


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write_file(tmp_path / "kept", b"o", b"ld")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(wt.WindthrowError, match="no space left"):
        write_file(tmp_path / "kept", b"new")
    assert [read_file(path) for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("use", [read_file, write_file])
def test_what_is_no_file_is_named(use, tmp_path):
    with pytest.raises(wt.WindthrowError, match="NoneType"):
        use(None)
    with pytest.raises(wt.WindthrowError, match=r"a folder|not a regular file"):
        use(tmp_path)
