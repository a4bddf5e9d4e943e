"""The parser of trees, against dulwich's and against itself with another tree to start from."""

from random import Random

from dulwich.objects import parse_tree
from hypothesis import given
from hypothesis import strategies as st

from gitloop.git.tree_objects import ParsedTree

MODES = st.sampled_from([b"100644", b"100755", b"100664", b"120000", b"160000", b"40000", b"040000"])
# Names and ids that look like the start or the end of an entry.
PIECES = st.sampled_from([b"100644 ", b"40000 a", b" ", b"\n", b"7", b"\xff", b"a"])
NAMES = st.lists(PIECES, min_size=1, max_size=4).map(b"".join)
IDS = st.binary(min_size=32, max_size=32) | st.lists(PIECES | st.just(b"\0"), min_size=32, max_size=32).map(b"".join)
BYTES = (b"7", b"\0", b"a")
ENTRIES = st.lists(st.tuples(MODES, NAMES, IDS), max_size=6)
CANONICAL = {0o100664: 0o100644}


def tree_of(entries, id_bytes):
    return b"".join(b"%b %b\0%b" % (mode, name, oid[:id_bytes]) for mode, name, oid in entries)


@given(ENTRIES, st.sampled_from([20, 32]))
def test_a_trees_entries_are_those_that_dulwich_finds(entries, id_bytes):
    data = tree_of(entries, id_bytes)
    expected = {}
    for name, mode, oid in parse_tree(data, id_bytes):
        expected.setdefault(name, (CANONICAL.get(mode, mode), oid.decode()))
    tree = ParsedTree(data, id_bytes)
    assert {name: (int(mode, 8), oid.hex()) for name, (mode, oid) in tree.listing.items()} == expected
    assert tree.repeats_a_name == (len(expected) < len(entries))


def test_a_tree_that_is_parsed_from_a_similar_one_is_the_same_as_if_parsed_afresh():
    random = Random(0)
    rows = [b"%b %b\0%b" % (m, n, i * 20) for m in (b"100644", b"40000") for n in (b"a", b"a.b", b"7 c") for i in BYTES]
    pieces = [*rows * 3, b"7", b" ", b"\0", b"x", rows[0][:-1], rows[0][3:]]

    def facts(tree):
        return list(tree.listing.items()), tree.repeats_a_name, tree.is_in_order()

    for _ in range(2000):
        parts, like = random.choices(rows, k=random.randrange(6)), None
        for _ in range(4):
            data = b"".join(parts)
            like = ParsedTree(data, 20, like)
            assert facts(like) == facts(ParsedTree(data, 20)), data
            start = random.randint(0, len(parts))
            parts[start : start + random.randrange(3)] = random.choices(pieces, k=random.randrange(3))
