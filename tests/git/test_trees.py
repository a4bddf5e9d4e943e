"""The regular expression that reads a tree, against dulwich's parser."""

from dulwich.objects import parse_tree
from hypothesis import given
from hypothesis import strategies as st

from gitloop.git.snapshot import tree_rows

MODES = st.sampled_from([b"100644", b"100755", b"100664", b"120000", b"160000", b"40000", b"040000"])
# Names and ids that look like the start or the end of an entry.
PIECES = st.sampled_from([b"100644 ", b"40000 a", b" ", b"\n", b"7", b"\xff", b"a"])
NAMES = st.lists(PIECES, min_size=1, max_size=4).map(b"".join)
IDS = st.binary(min_size=32, max_size=32) | st.lists(PIECES | st.just(b"\0"), min_size=32, max_size=32).map(b"".join)


@given(st.lists(st.tuples(MODES, NAMES, IDS), max_size=6), st.sampled_from([20, 32]))
def test_a_trees_entries_are_those_that_dulwich_finds(entries, id_bytes):
    data = b"".join(b"%b %b\0%b" % (mode, name, oid[:id_bytes]) for mode, name, oid in entries)
    found = [(name, int(mode, 8), oid.hex().encode()) for mode, name, oid in tree_rows(data, "00" * id_bytes)]
    assert found == list(parse_tree(data, id_bytes))
    assert len(found) == len(entries)
