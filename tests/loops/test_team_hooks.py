"""A team's `x-` hooks: what they can say, what they cannot do, and where they come from."""

import textwrap

import pytest

from gitloop.errors import InputError
from gitloop.git.repository import Repository
from gitloop.git.working_tree import WorkingTree
from gitloop.loops.catalog import Catalog
from gitloop.loops.hook_specs import SHIPPED_HOOKS
from gitloop.loops.lint import lint_policy
from gitloop.trust.config import parse_policy

MODULE = ".gitloop/hooks/rules.py"
HEAD = "import os, pathlib, subprocess, sys\nfrom gitloop.hooks import *\n"
ON_WORK = "attach: [{hook: x-rule, node: work}]"


def module(body, name="x-rule", top=""):
    """The body starts on line 6."""
    return f'{HEAD}{top}\n@hook("{name}")\ndef rule(context):\n{textwrap.indent(textwrap.dedent(body), "    ")}\n'


def started(sandbox, source, config=ON_WORK, **options):
    repo = sandbox.governed(config=config, files={MODULE: source}, hooks=False, **options)
    repo.gitloop("start", "fix", "--loop", "adhoc", "--yes")
    return repo


def said(node):
    return [finding["message"] for finding in node["findings"]]


def test_the_public_api_is_these_names():
    import gitloop.hooks

    assert gitloop.hooks.__all__ == ["Finding", "HookContext", "HookResult", "Unreadable", "hook"]
    result = gitloop.hooks.HookResult
    assert [result.of(given).status for given in ([], iter([]), iter(["a"]), "a")] == ["pass", "pass", "block", "block"]
    assert gitloop.hooks.hook("x-a")(lambda context: result.ok())(None).status == "pass"
    assert not [name for name in SHIPPED_HOOKS if name.startswith("x-")]


def test_a_hook_that_goes_wrong_blocks_or_does_no_harm(sandbox):
    """The hook does what a file in the change says, so each verdict also shows that none was cached."""
    repo = started(sandbox, module('return eval(context.read("do.txt"))', top='print("importing")'))
    (sandbox.root / "outside.txt").write_text("outside")
    (repo.path / "link.txt").symlink_to(sandbox.root / "outside.txt")
    (repo.path / "up").symlink_to(sandbox.root)
    repo.write("picture.png", b"\x89PNG\xff")

    def work(expression):
        repo.write("do.txt", expression)
        return repo.node("fix", "work")

    for expression, rule in {
        "1 / 0": "hook-failed",
        "sys.exit(0)": "hook-failed",
        "exec('raise GeneratorExit')": "hook-failed",
        "input()": "hook-failed",
        "True": "hook-failed",
        "HookResult('fine')": "hook-failed",
        "context.read('../outside.txt')": "path-escapes",
        f"context.read('{sandbox.root}/outside.txt')": "path-escapes",
        "context.read('.git/config')": "path-escapes",
        "context.artifact('../../../src/app.py')": "path-escapes",
        "context.read('link.txt')": "not-a-file",
        "context.read('up/outside.txt')": "not-a-file",
        "context.read('picture.png')": "encoding",
        "HookResult.block(['in a list'])": "x-rule",
        "HookResult.block(Finding('tests-failed', 3, pathlib.Path('a'), '2'))": "x-tests-failed",
    }.items():
        node = work(expression)
        assert (node["status"], [f["rule"] for f in node["findings"]]) == ("block", [rule]), expression
        if rule == "hook-failed":
            assert node["findings"][0]["path"] == MODULE
    assert work("1 / 0")["findings"][0]["line"] == 6
    noisy = "[print(1), os.write(1, b'2'), subprocess.run(['echo', '3']), print(4, file=sys.__stdout__)]"
    assert work(f"{noisy} and HookResult.ok()")["status"] == "pass"
    assert work("[os.chdir('/'), os.environ.clear()] and HookResult.skip()")["status"] == "pass"
    assert work("HookResult.wait('ask legal')")["status"] == "wait"


def test_what_the_context_gives(sandbox):
    body = """\
        facts = [context.work_item, context.folder, context.loop, context.node, context.boundary, context.params]
        facts += [context.changed_paths(), context.artifact("a.md"), context.artifact("b.md")]
        facts += [context.read("src/app.py")]
        answer = HookResult.wait(repr(facts))
        context.params["list"].append("spoilt")
        return answer"""
    config = "exempt: [NEWS]\nattach: [{hook: x-rule, node: work, with: {list: [3, [true]], none: ~}}]"
    repo = started(sandbox, module(body), config)
    repo.write("NEWS", "exempt")
    repo.write("docs/specs/fix/a.md", "\ufeffé")
    repo.remove("src/app.py")
    facts = ["fix", "docs/specs/fix", "pdlc-adhoc-loop", "work", "exit", {"list": ["3", ["true"]], "none": None}]
    facts += [["NEWS", "src/app.py"], "é", None, None]
    assert said(repo.node("fix", "work")) == said(repo.node("fix", "work", "--recompute")) == [repr(facts)]


def test_a_hook_cannot_route_or_relax_a_gate(sandbox):
    source = module('return HookResult.ok(outcome="more-work" if context.node == "review" else "done", record="x")')
    repo = started(sandbox, source, "attach: [{hook: x-rule, node: work}, {hook: x-rule, node: review}]")
    chain = next(node["exit"] for node in repo.json("graph", "show", "adhoc")["nodes"] if node["id"] == "review")
    assert [call["hook"] for call in chain] == ["classify-adhoc-reply", "x-rule"]
    repo.gitloop("complete", "fix")
    assert repo.node("fix", "review")["status"] == "wait"
    repo.gitloop("approve", "fix", "--yes")
    assert "hook-cannot-route" in repo.gitloop("check", "fix").text
    assert repo.json("check", "fix")["items"][0]["pointer"] == "complete"


def test_an_entry_hook_runs_once_a_move_and_only_warns(sandbox):
    log = sandbox.root / "log"
    top = f"open({str(log)!r}, 'a').write('import ')"
    source = module(f"open({str(log)!r}, 'a').write(context.boundary + ' ')\nraise ValueError('down')", top=top)
    repo = started(sandbox, source, "attach: [{hook: x-rule, node: review, boundary: entry, loops: [adhoc]}]")
    log.write_text("")
    assert "hook-degraded" in repo.gitloop("complete", "fix").text
    assert log.read_text() == "import entry "
    assert repo.json("check", "fix")["items"][0]["pointer"] == "review"


def test_no_cached_verdict_hides_changed_code_even_from_a_hook_that_goes_round_the_context(sandbox):
    repo = started(sandbox, module('return HookResult.of(["no"] * ("bad" in open("src/app.py").read()))'))
    assert repo.node("fix", "work")["status"] == "pass"
    repo.write("src/app.py", "bad")
    assert repo.node("fix", "work")["status"] == "block"
    assert repo.gitloop("graph", "try", code=1).out == "block  x-rule at work\n  no  [x-rule]\n"


def test_a_change_cannot_alter_the_hooks_that_judge_it(sandbox):
    body = 'import colorsys\nreturn HookResult.of(["bad code"] * ("bad" in context.read("src/app.py")))'
    repo = started(sandbox, module(body))
    repo.gitloop("complete", "fix")
    repo.commit("Start")
    repo.write("src/app.py", "bad")
    repo.git("add", "-A")
    repo.write("src/app.py", "good, but not staged")
    assert "[x-rule]" in repo.gitloop("check", "--staged", code=1).text
    repo.write("src/app.py", "bad")
    repo.write(MODULE, module("return HookResult.ok()"))
    repo.write("colorsys.py", "raise SystemExit('from the change')")
    assert repo.json("graph", "try", "fix", code=0)["hooks"][0]["status"] == "pass"
    assert "bad code" in repo.run("python", "-m", "gitloop", "check", "fix", code=1).text
    repo.remove(MODULE)
    repo.replace(".gitloop/config.yaml", ON_WORK, "")
    repo.git("add", "-A")
    assert "bad code" in repo.gitloop("approve", "fix", "--yes", code=1).text
    repo.commit("Drop the hook")
    assert "[x-rule]" in repo.gitloop("check", "--base", "main", code=1).text


def test_list_lint_and_hooks_import_nothing_and_a_module_that_raises_fails_the_load(sandbox):
    ran = sandbox.root / "ran"
    source = module("return HookResult.ok()", top=f"open({str(ran)!r}, 'w'); sys.exit(0)")
    repo = sandbox.governed(config=ON_WORK, files={MODULE: source}, hooks=False)
    repo.gitloop("graph", "list")
    repo.gitloop("graph", "lint")
    used = [{"loop": "pdlc-adhoc-loop", "node": "work", "boundary": "exit"}]
    assert repo.json("graph", "hooks", code=0)["team"] == [
        {"name": "x-rule", "path": MODULE, "line": 4, "usedAt": used}
    ]
    assert not ran.exists()
    refused = repo.gitloop("start", "fix", "--loop", "adhoc", "--yes", code=2)
    assert f"{MODULE}:3" in refused.text and "bad-hook" in refused.text
    repo.gitloop("start", "other")  # the default loop has no x- hook


def test_pre_receive_runs_the_servers_hooks_and_none_from_the_push(sandbox):
    ran = sandbox.root / "ran"
    pushed = module("return HookResult.ok()", top=f"os.path.exists('HEAD') and open({str(ran)!r}, 'w')")
    bad_there = 'os.path.exists("HEAD") and "bad" in context.read("src/app.py")'  # only a bare repository has HEAD
    only_there = module(f'return HookResult.of(["the server says no"] * ({bad_there}))')
    repo = sandbox.governed(config=ON_WORK, files={MODULE: only_there}, hooks=False)
    repo.publish().gitloop("hooks", "install")
    repo.write(MODULE, pushed)
    repo.write("src/app.py", "bad")
    repo.signoff()
    assert "the server says no" in repo.git("push", "origin", "main", code=1).text
    assert "the server says no" in repo.git("push", "origin", "main:topic", code=1).text

    fresh = sandbox.governed("fresh", config=ON_WORK, files={MODULE: pushed}, hooks=False)
    server = sandbox.empty("new.git", "--bare")
    server.gitloop("hooks", "install")
    fresh.write("src/app.py", "changed")
    fresh.signoff()
    refused = fresh.git("push", server.path, "main", "main:topic", code=1)
    assert "the server runs no code from a push" in refused.text
    fresh.git("push", server.path, "main~:refs/heads/main")
    assert not ran.exists()
    fresh.git("push", server.path, "main")
    assert ran.exists()


OK = "return HookResult.ok()"
FAULTS = [
    (module(OK, "verify-tests"), "", MODULE, 4, "shipped hooks cannot be replaced"),
    (module(OK, "x-Rule"), "", MODULE, 4, "cannot name a team's hook"),
    ("", "", MODULE, None, "registers no hook"),
    ("def broken(:\n", "", MODULE, 1, "not valid Python"),
    (module(OK, top="return"), "", MODULE, 3, "not valid Python"),
    (module(OK) + module(OK).replace("def rule", "def other"), "", MODULE, 10, "already registered"),
    (module(OK) + module(OK, "x-other"), "", MODULE, 10, "replaces the hook on line 4"),
    (module(OK).replace("def", "async def"), "", MODULE, 4, "top-level `def`"),
    (module(OK).replace('("x-rule")', ""), "", MODULE, 4, "name written out"),
    (module(OK, top="@staticmethod"), "", MODULE, 4, "above any other decorator"),
    (module(OK), "{hook: x-rul, node: work}", "config", 4, "did you mean `x-rule`"),
    (module(OK), "{hook: verify-tests, node: work}", "config", 4, "cannot be attached"),
    (module(OK), "{hook: x-rule, node: wrok}", "config", 4, "did you mean `work`"),
    (module(OK), "{hook: x-rule, node: design, loops: [adhoc]}", "config", 4, "has no node `design`"),
    (module(OK), "{hook: x-rule, node: work, loops: [adhok]}", "config", 4, "did you mean `adhoc`"),
    (module(OK), "{hook: x-rule, node: work, boundary: before}", "config", 4, "entry, exit"),
    (module(OK), "{hook: x-rule, node: complete}", "config", 4, "terminal node"),
]


def catalog(repo):
    return Catalog(
        parse_policy(repo.read(".gitloop/config.yaml").encode()), WorkingTree(Repository.discover(str(repo.path)))
    )


def test_a_declaration_that_cannot_be_honoured_is_named_once(repo):
    config, files = repo.read(".gitloop/config.yaml").rstrip(), catalog(repo).files
    for source, attachment, path, line, words in FAULTS:
        repo.write(MODULE, source)
        repo.write(".gitloop/config.yaml", f"{config}\nattach: [{attachment}]")
        (finding,) = lint_policy(files)
        assert (path in finding.path, finding.line) == (True, line), finding
        assert words in f"{finding.message} {finding.hint}", finding
    repo.write(".gitloop/config.yaml", f"{config}\n{ON_WORK}")
    repo.write(MODULE, "\ufeff" + module(OK).replace("\n", "\r\n").replace('("x-', '(name="x-'))
    assert lint_policy(files) == []
    (repo.path / MODULE).rename(repo.sandbox.root / "outside.py")
    (repo.path / MODULE).symlink_to(repo.sandbox.root / "outside.py")
    with pytest.raises(InputError, match="link"):
        catalog(repo).graph("pdlc-adhoc-loop")


def test_each_repository_has_its_own_table_and_loops_scope_an_attachment(sandbox):
    config = "attach: [{hook: x-rule, node: implementation, loops: [pr]}, {hook: x-rule, node: verification}]"
    hooks = []
    for name, top in (("one", ""), ("two", "\n")):
        own = catalog(sandbox.governed(name, config=config, files={MODULE: module(OK, top=top)}, hooks=False))
        hooks.append(own.team_hooks[own.graph("pdlc-pr-loop").nodes["implementation"].exit[-1].hook])
        nodes = own.graph("pdlc-work-item-loop").nodes
        assert (nodes["implementation"].exit[-1].hook, nodes["verification"].exit[-1].hook) == (
            "ticked-files-exist",
            "x-rule",
        )
    assert [hook.function.__code__.co_firstlineno for hook in hooks] == [4, 5]
    assert "x-rule" not in SHIPPED_HOOKS
