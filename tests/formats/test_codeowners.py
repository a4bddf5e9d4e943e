"""Each host's documented matching. For GitHub, git's own reading of a .gitignore is a second opinion."""

import re
from random import Random

import pytest

from gitloop.errors import InputError
from gitloop.formats.codeowners import has_sections, read_as_github, read_as_gitlab


def matches(entry, path):
    return entry.literal in path and re.fullmatch(entry.expression, path)


def owners(read, text, path):
    """For each section that has a say, its owners as one text."""
    found = []
    for section in read(text, "CODEOWNERS").sections:
        entry = next((entry for entry in section if matches(entry, path)), None)
        if entry and entry.owners:
            found.append(" ".join(entry.owners) + (f" x{entry.quorum}" if entry.quorum > 1 else ""))
    return found


@pytest.mark.parametrize(
    ("pattern", "path", "on_github", "on_gitlab"),
    [
        ("*", ".a/b/c", True, True),
        ("*.py", "a/b.py", True, True),
        ("*.py", "a/b.PY", False, False),
        ("/a.py", "b/a.py", False, False),
        ("lib/", "a/lib/b/c", True, True),
        ("lib/", "lib", False, False),
        ("/lib/", "a/lib/b", False, False),
        ("/lib", "lib/a/b", True, False),
        ("lib", "a/lib/b", True, False),
        ("lib/a.py", "b/lib/a.py", False, True),
        ("lib/a/", "b/lib/a/c", False, True),
        ("/lib/*", "lib/a", True, True),
        ("/lib/*", "lib/a/b", False, False),
        ("/lib/**", "lib/a/b", True, False),
        ("/lib/**", "lib", False, False),
        ("/lib/**/a.py", "lib/a.py", True, True),
        ("/lib/**/a.py", "lib/b/c/a.py", True, True),
        ("**/logs", "a/logs/b", True, False),
        ("/a?c", "abc", True, True),
        ("/a?c", "a/c", False, False),
        ("/a[bc]", "ab", False, True),
        ("/{a,b}", "a", False, False),
        ("/{a,b}", "{a,b}", True, True),
        ("/(app)/+page.js", "(app)/+page.js", True, True),
        (r"/my\ notes/", "my notes/a", True, True),
        (r"\#a", "#a", False, True),
        ("/é/", "é/a\nb", True, True),
    ],
)
def test_a_pattern(pattern, path, on_github, on_gitlab):
    assert bool(owners(read_as_github, f"{pattern} @a", path)) == on_github
    assert bool(owners(read_as_gitlab, f"{pattern} @a", path)) == on_gitlab


def test_on_github_the_last_valid_line_decides():
    text = "* @all\n/a/ @one two@example.com # not @three\n/a/free\n/a/b nobody\n!/a/c @x\n"
    assert owners(read_as_github, text, "z") == ["@all"]
    assert owners(read_as_github, text, "a/free/x") == []
    assert owners(read_as_github, text, "a/b") == owners(read_as_github, text, "a/c") == ["@one two@example.com"]
    assert [finding.line for finding in read_as_github(text, "CODEOWNERS").skipped] == [4, 5]


def test_on_gitlab_each_section_decides():
    text = """* @all
!*.lock
[Docs][2] @writers @org/sub/editors
*.md
/legal.md @legal stray # and @@maintainer
^[Hints]
* @optional
^[DOCS]
*.txt @typists
[Broken
!/gen/
/gen/a.md @too-late
"""
    assert has_sections(text)
    assert owners(read_as_gitlab, text, "a/b.md") == ["@all", "@writers @org/sub/editors x2"]
    assert owners(read_as_gitlab, text, "legal.md") == ["@all", "@legal @@maintainer x2"]
    assert owners(read_as_gitlab, text, "a.txt") == ["@all", "@typists"]
    assert owners(read_as_gitlab, text, "gen/a.md") == ["@all"]
    assert owners(read_as_gitlab, text, "a/b.lock") == []
    assert [finding.line for finding in read_as_gitlab(text, "CODEOWNERS").skipped] == [10]
    assert not has_sections("[Mm]akefile @a\n")


def test_github_matches_as_git_ignores(sandbox):
    repo, random = sandbox.empty(), Random(13)
    names = ["a", "b", "ab", "a.py", ".b"]
    paths = sorted({"/".join(random.choices(names, k=random.randint(1, 4))) for _ in range(150)})
    for _ in range(120):
        parts = random.choices([*names, "*", "**", "a*", "*.py", "?"], k=random.randint(1, 3))
        pattern = random.choice(["", "/"]) + "/".join(parts) + random.choice(["", "", "/"])
        if pattern.endswith("/*"):
            continue  # GitHub documents that this one does not reach into folders
        repo.write(".gitignore", f"{pattern}\n")
        ignored = repo.git("check-ignore", "--stdin", stdin="\n".join(paths), code=None).out.split()
        [[entry]] = read_as_github(f"{pattern} @a", "CODEOWNERS").sections
        assert [path for path in paths if matches(entry, path)] == ignored, pattern


@pytest.mark.parametrize("text", ["a @a\n" * 10_001, f"{'a' * 1001} @a"])
def test_a_file_past_a_limit_is_refused(text):
    with pytest.raises(InputError, match="past the limit"):
        read_as_github(text, "CODEOWNERS")
