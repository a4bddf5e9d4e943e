"""Commits whose trees are written byte by byte, as no git command would write them."""


def entries(repo, tree):
    """(mode, name, id) for each entry."""
    rows = (row.split(maxsplit=3) for row in repo.git("ls-tree", tree).out.splitlines())
    return [(mode.lstrip("0"), name, oid) for mode, _, oid, name in rows]


def tree_of(repo, rows):
    data = b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(oid) for mode, name, oid in rows)
    return repo.git("hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=data).out.strip()


def commit_of(repo, rows, *parents):
    options = [word for parent in parents for word in ("-p", parent)]
    return repo.git("commit-tree", "-m", "By hand", *options, tree_of(repo, rows)).out.strip()


def respelt(rows, name, mode):
    return [(mode if own == name else old, own, oid) for old, own, oid in rows]


def doubled(rows, name, oid, *, first):
    """With a second folder of that name, before or after the real one."""
    place = next(index for index, row in enumerate(rows) if row[1] == name) + (not first)
    return [*rows[:place], ("40000", name, oid), *rows[place:]]
