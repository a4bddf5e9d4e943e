import os
import stat

import pytest

from gitloop.errors import InputError
from gitloop.formats.text import decode, normalise
from gitloop.system.atomic_write import write_atomic


def test_decode_drops_the_bom_and_unifies_line_ends():
    assert decode("\ufeffé\r\nb\rc\n".encode(), "f", 100) == "é\nb\nc\n"


@pytest.mark.parametrize(
    ("data", "line", "named"),
    [
        (b"\xef\xbb\xbfa\nb\ncaf\xe9\n", 3, "0xe9"),
        ("a".encode("utf-16"), 1, "UTF-16"),
        ("a".encode("utf-16-le"), 1, "UTF-16"),
        ("\ufeffa".encode("utf-16-be"), 1, "UTF-16"),
        ("雾".encode("utf-16"), 1, "0xff is not valid UTF-8"),
        (b"a\n\0", 2, "NUL"),
    ],
)
def test_another_encoding_is_refused_at_its_line(data, line, named):
    with pytest.raises(InputError, match=named) as caught:
        decode(data, "f", 100)
    assert (caught.value.finding.rule, caught.value.finding.line) == ("encoding", line)


def test_data_cut_inside_a_character_is_too_large_and_not_misencoded():
    assert decode(b"abcd", "f", 4) == "abcd"
    with pytest.raises(InputError, match="limit of 4 bytes"):
        decode("abcdé".encode()[:5], "f", 4)


def test_normalise_takes_any_bytes():
    assert normalise(b"\xef\xbb\xbf\xff\r\n\r") == b"\xff\n\r"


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
