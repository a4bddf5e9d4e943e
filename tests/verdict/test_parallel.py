"""Many items at once, and verdicts that rest on the code."""

import json

from tests.support import specs


def test_items_that_are_judged_side_by_side_get_the_verdicts_that_they_get_alone(sandbox):
    repo = sandbox.governed(hooks=False).open_for_code()
    for number in range(40):
        repo.write(f"docs/specs/item-{number}/design.md", specs.ARTIFACTS["design.md"][: number * 8])
    repo.write("docs/specs/item-7/design.md", b"\xff")
    repo.git("add", "-A")
    (scratch := sandbox.root / "scratch").mkdir()
    for where in ((), ("--staged",)):
        command = ("gitloop", "check", "--all", "--recompute", "--format=json", *where)
        together = {item["id"]: item for item in repo.run(*command, code=None, env={"TMPDIR": scratch}).json["items"]}
        alone = [repo.json("check", *names, *where)["items"] for names in ([*together][:20], [*together][20:])]
        assert len(together) == 41 and together == {item["id"]: item for items in alone for item in items}
    assert not [*scratch.iterdir()]


def test_a_cached_verdict_on_code_follows_every_edit_of_it(sandbox):
    repo = sandbox.governed(hooks=False).open_for_code()
    repo.write("src/app.py", "a = 1\n")
    repo.finish()

    def complete():
        warm = [repo.json("check", "login") for _ in range(2)]
        assert json.dumps(warm) == json.dumps([repo.json("check", "login", "--recompute")] * 2)
        return warm[0]["ok"]

    assert complete()
    for text, approved in [("a = 2\n", False), ("a = 1\n", True), ("a = 3\n", False)]:
        repo.write("src/app.py", text)
        assert complete() == approved
    repo.commit()
    assert not complete()
    for text, approved in [("a = 1\n", True), ("a = 4\n", False)]:
        repo.write("src/app.py", text)
        assert complete() == approved
