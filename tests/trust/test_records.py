"""A record's format, its signature and its order."""

from hypothesis import given
from hypothesis import strategies as st

from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import FILE
from gitloop.trust.approvals import count_people, standing_approvals
from gitloop.trust.records import Binding, Kind, Record, dump_record, parse_record
from gitloop.trust.steps import Step


def record(name, kind=Kind.APPROVE, signer="alice", **more):
    return Record(name, kind, "repo", "item", "loop", "gate", signer, "2026-01-01T00:00:00Z", **more)


@st.composite
def decisions(draw):
    """Each signer had some of the earlier decisions, and supersedes the rejections and their own among them."""
    made = []
    for number in range(draw(st.integers(1, 7))):
        kind, signer = draw(st.sampled_from([Kind.APPROVE, Kind.REJECT])), draw(st.sampled_from("abc"))
        had = [
            r
            for r in made
            if draw(st.booleans()) and (kind is Kind.REJECT or r.kind is Kind.REJECT or r.signer == signer)
        ]
        made.append(record(str(number), kind, signer, supersedes=tuple(r.id for r in had)))
    return made


@given(decisions(), st.data())
def test_the_order_of_the_files_decides_nothing(made, data):
    shuffled = data.draw(st.permutations(made))
    assert {r.id for r in standing_approvals(shuffled)} == {r.id for r in standing_approvals(made)}


@given(decisions())
def test_a_rejection_beats_every_approval_that_does_not_know_it(made):
    rejected = [*made, record("no", Kind.REJECT)]
    assert standing_approvals(rejected) == []
    answer = record("yes", supersedes=tuple(r.id for r in rejected if r.kind is Kind.REJECT))
    assert standing_approvals([*rejected, answer]) == [answer]


@given(st.text() | st.just("\ncloses: true\n"), st.text(min_size=1), st.booleans())
def test_a_record_reads_back_as_it_was_written(comment, path, closes):
    step = Step(path, None, TreeEntry(FILE, "a" * 40))
    written = record("1", comment=comment, closes=closes, binding=Binding({"design.md": "0"}, (step,)))
    assert parse_record(dump_record(written), "record.yaml") == written


def test_people_are_counted_by_name_and_by_key():
    assert count_people([("a", "1"), ("b", "2")]) == 2
    assert count_people([("a", "1"), ("A", "2")]) == 1
    assert count_people([("a", "1"), ("b", "2"), ("a", "2")]) == 1


def test_a_record_verifies_with_stock_ssh_keygen_and_in_a_crlf_checkout(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "fix", "--loop", "pdlc-adhoc-loop", "--yes")
    repo.write("src/app.py", "changed\n")
    repo.write("docs/specs/fix/notes.md", "# Notes\n\nWhy.\n")
    repo.signoff()
    (path,) = repo.path.glob("docs/specs/fix/records/*-approve.yaml")
    verify = f"ssh-keygen -Y verify -n gitloop -f .gitloop/allowed_signers -I alice@example.com -s {path}.sig".split()
    repo.run(*verify, stdin=path.read_text())
    repo.run(*verify, stdin=path.read_text() + "\n", code=255)

    windows = repo.clone("windows", "alice", "--config", "core.autocrlf=true", hooks=False)
    assert "\r\n" in windows.read(path.relative_to(repo.path))
    windows.gitloop("check", "fix")
    windows.gitloop("check", "--base", "origin/main")
