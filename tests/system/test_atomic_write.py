import os
import stat

import pytest

from gitloop.system.atomic_write import write_atomic


def test_a_new_file_gets_its_folders_and_the_usual_mode(tmp_path):
    write_atomic(tmp_path / "a/b/new", b"x")
    (tmp_path / "usual").touch()
    assert (tmp_path / "a/b/new").read_bytes() == b"x"
    assert (tmp_path / "a/b/new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_replaced_file_keeps_its_mode(tmp_path):
    path = tmp_path / "hook"
    path.touch()
    path.chmod(0o750)
    write_atomic(str(path), b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o750)


def test_a_link_is_replaced_and_not_followed(tmp_path):
    (tmp_path / "outside").write_bytes(b"old")
    (tmp_path / "link").symlink_to("outside")
    write_atomic(tmp_path / "link", b"new")
    assert [(tmp_path / name).read_bytes() for name in ("outside", "link")] == [b"old", b"new"]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        write_atomic(tmp_path / "folder", b"x")
    assert os.listdir(tmp_path) == ["folder"]
