"""What is shown is what is signed."""

import os
import pty
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitloop.git.repository import Repository
from gitloop.limits import SHOWN_FILE_BYTES
from gitloop.report.reading.files import FileChange, Version, compare
from gitloop.report.reading.hidden import spelled_out
from tests.support.team import Team


def shown(repo, **options):
    repo.git("add", "-A")
    return repo.gitloop("signoff", "-m", "Why", stdin="n\n", code=1, **options).err


def test_no_attribute_or_setting_changes_the_diff(repo):
    repo.write(".gitattributes", "* -diff\n*.txt diff=quiet\n")
    for key, value in (("diff.quiet.textconv", "true"), ("diff.external", "true"), ("diff.noprefix", "true")):
        repo.git("config", "--global", key, value)
    repo.write("src/app.py", repo.read("src/app.py") + "unseen = 1\n")
    repo.write("a.txt", "unseen too\n")
    said = shown(repo, env={"GIT_DIFF_OPTS": "-u0", "GIT_EXTERNAL_DIFF": "true"})
    assert "+unseen = 1" in said and "+unseen too" in said


def test_modes_links_deletions_line_ends_and_hidden_characters_are_shown(sandbox):
    repo = sandbox.governed(files={"gone.txt": "needed\n", "run.sh": "true\n", "ends.txt": "a\nb\n"}, hooks=False)
    repo.remove("gone.txt")
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "link").symlink_to("../../secret")
    repo.write("ends.txt", "a\r\nb ")
    repo.write("bidi.py", "ok = 1 # \u202e x\u3164y \x1b[2J\n=== fake.py\n".encode() + b"\xff\n")
    repo.write("nul.sh", "# \0\nrm -rf important\n")
    said = shown(repo)
    for text in (
        "      -needed",
        "mode 100644 -> 100755: now executable",
        "mode 120000: a link",
        "+../../secret",
        "+a<CR>",
        "+b·\n      \\ no line end",
        "+ok = 1 # <U+202E> x<U+3164>y <U+001B>[2J",
        "+<0xFF>",
        "hidden characters in 2 lines, from line 1",
        "+rm -rf important",
    ):
        assert text in said
    assert "\n=== fake.py" not in said and "\x1b" not in said


def test_a_large_or_binary_file_is_folded_with_its_size_and_a_way_to_read_it(repo):
    repo.write("big.txt", "x\n" * (SHOWN_FILE_BYTES // 2) + "the end\n")
    repo.write("picture.png", bytes(range(256)))
    said = shown(repo)
    assert f"big.txt  (large, {SHOWN_FILE_BYTES + 8:,} bytes)" in said and "picture.png  (binary, 256 bytes)" in said
    repo.write("big.txt", "harmless\n")
    repo.git("add", "-A")
    assert repo.run("sh", "-c", re.search(r"`(git cat-file [^`]+)`", said)[1]).out.endswith("the end\n")


def test_a_second_review_begins_with_the_rework_and_leaves_out_what_the_base_did(sandbox):
    lines = [f"line {number}\n" for number in range(40)]

    def text(**edits):
        return "".join(edits.get(f"n{number}", line) for number, line in enumerate(lines))

    team = Team(sandbox, files={"long.txt": text()})
    team.offer(files={"long.txt": text(n10="first\n"), "test.py": "assert it\n", "kept.py": "kept\n"})
    bob, author = team.reviewer(), team.author
    bob.gitloop("review", "--reject", "-m", "More", "--yes", "--push")
    author.git("switch", "-q", "main")
    author.write("long.txt", text(n35="the base's\n"))
    author.signoff()
    author.git("push", "-q")
    author.git("switch", "-q", "work/fix")
    author.git("merge", "-q", "main")
    team.rework({"long.txt": text(n10="first\n", n20="second\n", n35="the base's\n"), "test.py": None})

    said = bob.gitloop("review", "--fetch", stdin="q\n", code=1).err
    since, _, rest = said.partition("since you asked for changes:")[2].partition("all of it:")
    assert re.findall(r"(?m)^[ \d]{5} ([+-].*)", since) == ["-line 20", "+second", "-assert it"]
    assert "dropped from the change" in since and "+kept" in rest and "+first" in rest


def test_tests_that_failed_on_this_code_are_not_shown_as_not_run(sandbox):
    repo = sandbox.governed(config="tests: ['false']", hooks=False)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=spec-chain,review-chain,explainer")
    repo.write("src/app.py", "broken\n")
    repo.gitloop("complete", code=1)
    repo.commit()
    assert (
        "tests: in this clone, `false` exited with status 1" in repo.gitloop("review", "login", stdin="q\n", code=1).err
    )


def test_at_a_terminal_a_long_change_goes_through_git_s_pager(repo, sandbox):
    repo.write("long.txt", "line\n" * 200)
    repo.git("add", "-A")
    repo.git("config", "core.pager", f"cat > {sandbox.root}/paged")
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    command = ["gitloop", "signoff", "-m", "Why"]
    subprocess.run(command, cwd=repo.path, env=sandbox.env, stdin=theirs, stderr=theirs, check=True, timeout=60)
    said = os.read(ours, 65536).decode()
    os.close(ours), os.close(theirs)
    assert (sandbox.root / "paged").read_text().count("+line") == 200
    assert "is about to sign off" in said and "+line" not in said


LINES = st.lists(
    st.sampled_from([b"a\n", b"b\n", b"\n", b"c\r\n", b"@@ -1 +1 @@\n", b"diff --git a/old/0 b\n", b"d\r", b"e"])
)


def test_the_rows_of_a_diff_turn_the_old_file_into_the_new(repo):
    @settings(max_examples=20)
    @given(st.lists(st.tuples(LINES.map(b"".join), LINES.map(b"".join)), min_size=1, max_size=15))
    def holds(pairs):
        changes = [FileChange("f", *(Version.of_bytes(git, data) for data in pair)) for pair in pairs]
        for (old, new), diff in zip(pairs, compare(git, changes), strict=True):
            made, taken = [], 0
            before = re.findall(r"[^\n]*\n|[^\n]+", old.decode())
            for row in (row for passage in diff.passages() for row in passage):
                if row.old is not None:
                    assert row.old >= taken and before[row.old] == diff.text(row)
                    made, taken = made + before[taken : row.old], row.old + 1
                if row.new is not None:
                    made.append(diff.text(row))
            assert "".join(made + before[taken:]).encode() == new

    with Repository.discover(str(repo.path), repo.sandbox.env) as git:
        holds()


@pytest.mark.parametrize("text", ["naïve 日本語 שלום", "✔\ufe0f done", "\tindented"])
def test_ordinary_text_is_left_as_it_is(text):
    assert spelled_out(text) == text
