import pytest

from gitloop.errors import InputError
from gitloop.formats.text import decode, normalise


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
