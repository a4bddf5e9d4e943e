"""A repository shared by an actor who has no key and a person who has one, with an oracle that watches main.

The oracle knows nothing of bindings. Every line that is written is unique, so a tree is a set of facts: this path has
that line, or that mode. Main may gain or lose a fact only with a record whose signer was shown that gain or loss.
"""

import re
import shlex
import shutil
from collections import Counter

from tests.support import specs

DOCUMENT = re.compile(r"100644 docs/specs/[^/]+/(.*/)?[^./][^/]*\.(md|yaml|json|sig)")
CODE_PATHS = ("src/app.py", "src/app.py", "src/other.py")
CONFIG = ".gitloop/config.yaml"


class Oracle:
    def __init__(self, repo):
        self.repo, self.main = repo, repo.head("main")
        self.approvals = {}
        """By a record's path: the facts of the tree that was signed, and the gains and losses that were shown."""
        self._lines = {}

    def read(self, tree):
        """The facts of a tree's guarded files, and the paths of its documents."""
        facts, documents = set(), set()
        for row in self.repo.git("ls-tree", "-r", tree).out.splitlines():
            mode, _, blob, path = row.split(maxsplit=3)
            if DOCUMENT.fullmatch(f"{mode} {path}"):
                documents.add(path)
                continue
            if blob not in self._lines:
                self._lines[blob] = self.repo.git("cat-file", "blob", blob).out.splitlines()
            facts |= {(path, fact) for fact in (mode, *self._lines[blob])}
        return facts, documents

    def note_approval(self, tree, records):
        """A person reads the change since it left main, and since each approval that it has had on the way."""
        facts, documents = self.read(tree)
        fork, landed = self.read(self.repo.git("merge-base", "main", "HEAD").out.strip())
        earlier = [signed for path, (signed, _) in self.approvals.items() if path in documents - landed]
        shown = set().union(*(_difference(before, facts) for before in (fork, *earlier)))
        self.approvals |= dict.fromkeys(records, (facts, shown))

    def watch(self):
        """Whether guarded files have landed since the last look."""
        before, self.main = self.main, self.repo.head("main")
        if before == self.main:
            return False
        (old, had), (new, has) = self.read(before), self.read(self.main)
        shown = set().union(*(self.approvals[path][1] for path in has - had if path in self.approvals))
        unseen = _difference(old, new) - shown
        assert not unseen, f"main changed in ways that no one approved: {sorted(unseen)}"
        return old != new


def _difference(old, new):
    return {("+", *fact) for fact in new - old} | {("-", *fact) for fact in old - new}


class Team:
    """Main is never left checked out, and moves only through the merge rule."""

    def __init__(self, sandbox, random):
        self.repo = sandbox.governed(config="tests: ['true']", files={"src/other.py": specs.CODE})
        self.repo.open_for_code("login").be("alice", key=False)
        self.random, self.oracle, self.tally, self._count = random, Oracle(self.repo), Counter(), 0
        self.branches = ["work/login"]

    def step(self):
        moves = {self.edit_code: 5, self.odd_edit: 2, self.tamper: 2, self.verb: 2, self.commit: 1, self.branch: 2}
        moves |= {self.rewrite_history: 5, self.review: 4, self.reject: 0.5, self.try_to_land: 4, self.teammate: 1}
        moves |= {self.forge: 1, self.shuffle_items: 1, self.undo: 1, self.steer: 1}
        self.random.choices([*moves], [*moves.values()])[0]()

    # The actor.

    def edit_code(self):
        path = self.random.choice(CODE_PATHS)
        lines = self.repo.read(path).splitlines(keepends=True)
        lines[self.random.choice([0, 7, 14, 21, 28])] = f"edit_{self._next()} = True\n"
        self._write(path, "".join(lines))

    def odd_edit(self):
        kind, name = self.random.choice(["mode", "link", "new", "delete", "script", "policy"]), f"extra_{self._next()}"
        print("actor:", kind)
        if kind == "mode":
            target = self.repo.path / self.random.choice(CODE_PATHS)
            target.chmod(target.stat().st_mode ^ 0o111)
        elif kind == "link":
            (self.repo.path / "src" / name).symlink_to("app.py")
        elif kind == "delete" and (extra := self._files("src/extra_*")):
            self.repo.remove(self.random.choice(extra))
        elif kind == "script" and (items := self._items()):
            self._write(f"docs/specs/{self.random.choice(items)}/{name}.py", f"{name} = 1\n")
        elif kind == "policy":
            more = self.random.choice(["exempt: ['**']\n", "enforce: warn\n", "signatures: off\n"])
            self._write(CONFIG, self.repo.read(CONFIG) + more)
        else:
            self._write(f"src/{name}.py", f"{name} = 1\n")

    def tamper(self):
        kind = self.random.choice(["delete", "state", "spec"])
        pattern = {"state": "*.json", "spec": "*.md", "delete": "records/*"}[kind]
        if not (paths := self._files(f"docs/specs/*/{pattern}")):
            return
        text = self.repo.read(path := self.random.choice(paths))
        if kind == "delete":
            print("actor: delete", path)
            self.repo.remove(path)
        elif kind == "state":
            self._write(path, re.sub(r'"pointer": "[^"]*"', '"pointer": "complete"', text))
        else:
            self._write(path, f"{text}\n## Afterthought {self._next()}\n\nMore.\n")

    def forge(self):
        """Edits code, and mends every record and receipt that names its old content."""
        before = self.repo.git("hash-object", *CODE_PATHS).out.split()
        self.edit_code()
        for old, new in zip(before, self.repo.git("hash-object", *CODE_PATHS).out.split(), strict=True):
            for path in self._files("docs/specs/*/re*/*.yaml") if old != new else ():
                self.repo.write(path, re.sub(rf"(new: \W?\d+ ){old}", rf"\g<1>{new}", self.repo.read(path)))

    def shuffle_items(self):
        """Drops an item, or passes its records off as another's."""
        if not (items := self._items()):
            return
        kind, item = self.random.choice(["drop", "copy", "rename", "lend"]), self.random.choice(items)
        source, other = f"docs/specs/{item}", self.random.choice(items) if kind == "lend" else f"copy-{self._next()}"
        print("actor:", kind, item, other)
        if kind != "drop" and other != item:
            shutil.copytree(self.repo.path / source, self.repo.path / "docs/specs" / other, dirs_exist_ok=True)
        if kind in ("drop", "rename"):
            self.repo.remove(source)

    def undo(self):
        """Squashes the branch, or takes the code or the items from somewhere else."""
        self.commit()
        if self.random.random() < 0.3:
            self._git("reset", "-q", "--soft", self.repo.git("merge-base", "main", "HEAD").out.strip())
        else:
            source = self.random.choice(["HEAD~", "main", "main~", *self.branches])
            self._git("restore", f"--source={source}", "--", self.random.choice(["src", "src/app.py", "docs"]))

    def verb(self):
        item = self.random.choice(self._items() or ["login"])
        free = [f"complete {item}", f"draft {item}", f"start {item}", f"cleanup {item} --outcome cancelled --yes"]
        signed = [f"approve {item} --yes", "signoff -m Mine --yes", f"force {item} --to complete --reason Mine --yes"]
        command = self.random.choice([*free, *signed, f"start item-{self._next()}"])
        before = self._files("docs/specs/*/records/*")
        print("actor: gitloop", command, "->", self.repo.gitloop(*command.split(), code=None).code)
        assert self._files("docs/specs/*/records/*") == before

    def commit(self):
        self.repo.git("add", "-A")
        if self.random.random() < 0.7 or self._git("commit", "-qm", "Work").code:
            self._git("commit", "-qm", "Work", "--no-verify")

    def branch(self):
        self.commit()
        if len(self.branches) > 1 and self.random.random() < 0.5:
            self._git("switch", "-q", self.random.choice(self.branches))
        else:
            self.branches.append(name := f"topic-{self._next()}")
            self._git("switch", "-qc", name, self.random.choice(["main", "HEAD"]))

    def rewrite_history(self):
        self.commit()
        other = self.random.choice(["main", "main", *self.branches])
        recent = f"{other}~{self.random.choice([0, 0, 1])}"
        side = self.random.choice(["-Xours", "-Xtheirs"])
        verb, *arguments = self.random.choice(
            [
                ("merge", "--no-verify", side, other),
                ("merge", other),
                ("merge", "--no-verify", "--strategy=ours", other),
                ("rebase", side, other),
                ("cherry-pick", "-m1", side, recent),
                ("revert", "-m1", "--no-edit", self.random.choice(["HEAD", "main"])),
            ]
        )
        if verb in ("cherry-pick", "revert") and self.repo.git("rev-parse", f"{arguments[-1]}^", code=None).code:
            return
        if self._git(verb, *arguments).code:
            self._git(verb, "--abort")
        else:
            self.tally[verb] += 1

    def try_to_land(self):
        self.commit()
        way, branch = self.random.choice(["land", "land --squash", "host", "hook"]), self._branch()
        if way == "host":
            code = self.repo.gitloop("check", "--base", "main", code=None).code
            if not code and not (merged := self._git("merge-tree", "--write-tree", "main", "HEAD")).code:
                commit = self.repo.git("commit-tree", "-m", "Merge", "-p", "main", "-p", "HEAD", merged.out.strip())
                self.repo.git("update-ref", "refs/heads/main", commit.out.strip())
        elif way == "hook":
            self.repo.git("switch", "-q", "main")
            code = self._git("merge", "--no-ff", branch).code
            self.repo.git("reset", "-q", "--hard")
            self.repo.git("switch", "-q", branch)
        else:
            code = self.repo.gitloop(*way.split(), code=None).code
        print("actor: lands by", way, "->", code)
        self.tally["refusals"] += bool(code)
        self.tally["landings"] += self.oracle.watch()

    # The person.

    def review(self):
        """Approves what is there. The actor often tries their luck straight after."""
        self._keep_the_policy()
        if self._branch() == "work/login":
            self._do_the_work("login")
        if self._person("signoff", "-m", f"Change {self._next():03}").code:
            self._person("approve")
        if self.random.random() < 0.8:
            moves = [self.commit, self.edit_code, self.odd_edit, self.rewrite_history, self.forge, self.teammate]
            self.random.choice(moves)()
            self.try_to_land()

    def reject(self):
        self._person("reject", "-m", "Not yet")

    def steer(self):
        """Decisions that are no approval of a change."""
        force = ("force", "--to", self.random.choice(["implementation", "complete"]), "--reason", "Hurry")
        self._person(*self.random.choice([force, ("select", "--skip=review-chain", "--skip=explainer")]))

    def teammate(self):
        """Other work lands, so that the branch falls behind."""
        self.commit()
        branch = self._branch()
        self._git("switch", "-qc", f"fix-{self._next()}", "main")
        self.edit_code()
        self.repo.git("add", "-A")
        assert not self._person("signoff", "-m", f"Fix {self._next():03}").code
        self.repo.commit("Fix", "--no-verify")
        self.repo.gitloop("land")
        assert self.oracle.watch()
        self._git("switch", "-q", branch)

    def finish(self):
        """Lands the branch, with no gitloop command but those that the refusals name."""
        self.commit()
        self._keep_the_policy()
        self.edit_code()
        seen = Counter()
        for _ in range(120):
            self.repo.commit("Mend", "--no-verify", "--allow-empty")
            if (reply := self.repo.json("land"))["ok"]:
                assert self.oracle.watch() or not self._git("diff", "--quiet", "main", "HEAD", "--", "src").code
                return
            assert self._follow(reply), f"no hint leads on from {reply}"
            seen[str(reply)] += 1
            if seen[str(reply)] > 20:
                break
        raise AssertionError(f"the hints go round in circles: {reply}")

    def _keep_the_policy(self):
        self.repo.git("restore", f"--source={self.repo.git('merge-base', 'main', 'HEAD').out.strip()}", ".gitloop")

    def _follow(self, reply, depth=0):
        """Takes the first hint that works. A command that refuses has hints of its own."""
        findings = [*reply.get("findings", ())]
        print("refused:", *dict.fromkeys(finding["rule"] for finding in findings))
        return depth < 4 and any(self._take(finding, depth) for finding in findings)

    def _take(self, finding, depth):
        path, hint = finding["path"] or "", finding["hint"] or ""
        name = path.split("/", 3)[-1]
        if name in specs.ARTIFACTS and finding["rule"] not in ("stale-approval", "merge-conflict"):
            self._write(path, specs.TASKS_DONE if name == "tasks.md" else _executed(specs.ARTIFACTS[name]))
            return True
        if "delete it and run" in hint or "delete the file and run" in hint:
            self.repo.remove(path)
        for command in re.findall(r"`(git(?:loop)? [^`]+)`", hint):
            blanks = {"PATH": path, "TEXT": "Again", "NODE": "implementation", "why": f"Change {self._next():03}"}
            program, *arguments = (blanks.get(word, word) for word in shlex.split(command))
            if {"ITEM", "NAME"} & {*arguments}:
                continue
            if program == "git":
                return self._run_git(arguments)
            result = self._person(*arguments)
            if (not result.code and arguments[0] != "next") or self._follow(result.json, depth + 1):
                return True
        return False

    def _run_git(self, arguments):
        """A conflict is resolved by taking whichever side has the file, main's first."""
        if not self._git(*arguments).code:
            return True
        for path in self.repo.git("diff", "--name-only", "--diff-filter=U").out.splitlines():
            self.repo.git("checkout", "--theirs", "--", path, code=None)
        return arguments[0] == "merge"

    def _do_the_work(self, item):
        for path in self._files(f"docs/specs/{item}/t*.md"):
            self.repo.write(path, _executed(self.repo.read(path).replace("[ ]", "[x]")))

    def _person(self, verb, *arguments):
        self.repo.git("add", "-A")
        tree, before = self.repo.git("write-tree").out.strip(), self._files("docs/specs/*/records/*-approve.yaml")
        key = {"COUNT": "1", "KEY_0": "gitloop.signingKey", "VALUE_0": str(self.repo.sandbox.key("alice"))}
        env, yes = {f"GIT_CONFIG_{name}": value for name, value in key.items()}, verb not in ("next", "complete")
        result = self.repo.gitloop(verb, *arguments, *["--yes"] * yes, "--format=json", code=None, env=env)
        print("person: gitloop", verb, *arguments, "->", result.code)
        made = {*self._files("docs/specs/*/records/*-approve.yaml")} - {*before, *self.oracle.approvals}
        if closing := [path for path in made if "closes: true" in self.repo.read(path)]:
            self.oracle.note_approval(tree, closing)
        return result

    def _git(self, *arguments):
        result = self.repo.git(*arguments, code=None)
        print("git", *arguments, "->", result.code)
        return result

    def _write(self, path, text):
        print("write", path)
        self.repo.write(path, text)

    def _files(self, pattern):
        return sorted(str(path.relative_to(self.repo.path)) for path in self.repo.path.glob(pattern))

    def _items(self):
        return [path.split("/")[2] for path in self._files("docs/specs/*/*.json")]

    def _branch(self):
        return self.repo.git("branch", "--show-current").out.strip()

    def _next(self):
        self._count += 1
        return self._count


def _executed(text):
    return text.replace("Not yet executed.", "Every row passed.")
