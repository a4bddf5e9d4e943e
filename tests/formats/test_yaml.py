import enum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitloop.errors import InputError
from gitloop.formats.yaml import load_yaml, parse_yaml
from gitloop.formats.yaml_writing import dump_yaml


def field(source):
    return parse_yaml(f"key: {source}\n", "f.yaml").mapping()["key"]


def refusal(read):
    with pytest.raises(InputError) as caught:
        read()
    assert caught.value.finding.hint
    return caught.value.finding


def test_every_scalar_stays_text():
    loaded = load_yaml(b"on: no\nv: [1.10, 010, 2026-13-45, 'null', ~]\nnone:\n", "f")
    assert loaded.plain() == {"on": "no", "v": ["1.10", "010", "2026-13-45", "null", None], "none": None}


@pytest.mark.parametrize("source", ["", "# a comment\n", "---\n", "null"])
def test_an_empty_document_is_null(source):
    root = parse_yaml(source, "f")
    assert (root.is_null, root.items(), root.texts(), root.mapping()) == (True, [], (), {})


@pytest.mark.parametrize(
    ("source", "rule", "line"),
    [
        ("a: 1\nb: &x 2\n", "bad-yaml", 2),
        ("a: *x\n", "bad-yaml", 1),
        ("a: !!str x\n", "bad-yaml", 1),
        ("a: 1\nb: 2\na: 3\n", "bad-yaml", 3),
        ("a: 1\n---\nb: 2\n", "bad-yaml", 2),
        ("[a]: 1\n", "bad-yaml", 1),
        ("a: 1\nb: c: d\n", "bad-yaml", 2),
        ("a: 1\nb: 'é\nc: 2\n", "bad-yaml", 2),
        ("é: é\nb: \x01\n", "bad-yaml", 2),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", "conflict-markers", 2),
        ("[" * 33 + "]" * 33, "too-large", 1),
        pytest.param("- " * 30_000, "too-large", 1, id="deep"),
        pytest.param("#" * (4 * 1024 * 1024 + 1), "too-large", None, id="large"),
    ],
)
def test_refusals(source, rule, line):
    finding = refusal(lambda: load_yaml(source.encode(), "f"))
    assert (finding.rule, finding.path, finding.line) == (rule, "f", line)


def test_nesting_up_to_the_limit_is_read():
    assert parse_yaml("[" * 32 + "]" * 32, "f").is_list


def test_typed_readers():
    assert field("12").integer() == 12
    assert field("-1").integer(minimum=-1) == -1
    assert [field(word).flag() for word in ("YES", "Off")] == [True, False]
    assert field("WARN").choice("block", "warn") == "warn"
    assert (field("a").texts(), field("[a, b]").texts()) == (("a",), ("a", "b"))


@pytest.mark.parametrize(
    "read",
    [
        lambda: field("[a]").text(),
        lambda: field("").text(),
        lambda: field("0").integer(minimum=1),
        lambda: field("1.5").integer(),
        lambda: field("9" * 5000).integer(),
        lambda: field("maybe").flag(),
        lambda: field("x").choice("a", "b"),
        lambda: field("a").items(),
        lambda: field("[[a]]").texts(),
        lambda: field("a").mapping(),
    ],
)
def test_a_wrong_type_names_its_key(read):
    finding = refusal(read)
    assert (finding.rule, finding.line) == ("bad-value", 1)
    assert "`key`" in finding.message


def test_an_unknown_key_names_the_nearest_at_its_own_line():
    root = parse_yaml("base: x\nspecDirs:\n  - a\n", "f", first_line=10)
    finding = refusal(lambda: root.mapping(["base", "specDir"]))
    assert (finding.rule, finding.line, finding.hint) == ("unknown-key", 11, "did you mean `specDir`?")


def test_keys_match_in_any_case_but_only_once():
    assert list(parse_yaml("SPECDIR: x", "f").mapping(["specDir"], required=["specDir"])) == ["specDir"]
    assert refusal(lambda: parse_yaml("a: 1\nA: 2", "f").mapping(["a"])).line == 2
    assert refusal(lambda: parse_yaml("a: 1", "f").mapping(required=["b"])).rule == "missing-key"


def test_dump_is_plain_to_read():
    shared = ["é 😀"]
    long = " ".join(["word"] * 50)
    kind = enum.StrEnum("Kind", ["start"])
    dumped = dump_yaml({"z": shared, "a": shared, "long": long, "kinds": (kind.start,), "n": 1})
    assert dumped == f"z:\n- é 😀\na:\n- é 😀\nlong: {long}\nkinds:\n- start\nn: 1\n"


AWKWARD = [
    "\n",
    "\r",
    " ",
    "\t",
    "\x85",
    "\u2028",
    "\ufeff",
    "\0",
    "😀",
    "null",
    "~",
    "#",
    ": ",
    "---",
    "<<<<<<< ",
    "a",
]
TEXT = st.text() | st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=6))
def test_dump_round_trips_in_either_line_end(value):
    data = dump_yaml(value).encode()
    assert load_yaml(data, "f").plain() == value
    assert load_yaml(data.replace(b"\n", b"\r\n"), "f").plain() == value
