"""A repository shared by an actor who has no key and people who have one, with an oracle that watches main."""

import re
import shlex
import shutil
from collections import Counter

from tests.support import specs, trees
from tests.support.doors import NO, YES, Doors
from tests.support.oracle import Oracle

CONFIG, SIGNERS = ".gitloop/config.yaml", ".gitloop/allowed_signers"
PEOPLE = ("alice", "bob")
SOURCES = ("app", "other")


def source(name):
    """Its last line says which file it is, wherever it moves."""
    return specs.CODE.replace("line_", f"{name}_") + f"# began as {name}\n"


def team_repository(sandbox, quorum, settings="", signers=PEOPLE, files=None):
    """With an item whose spec is approved, and that is open for code."""
    config = f"{settings}tests: ['true']\nprotected: ['release/*']\napproval: {{quorum: {quorum}}}"
    files = {f"src/{name}.py": source(name) for name in SOURCES} | (files or {})
    repo = sandbox.governed(config=config, signers=signers, files=files)
    repo.open_for_code("login").be("alice", key=False)
    Doors(repo)
    return repo


class Team:
    """Main is never left checked out, and moves only when every door lets it."""

    def __init__(self, repo, quorum, random):
        self.repo, self.quorum, self.random = repo, quorum, random
        self.oracle, self.doors, self.tally, self._count = Oracle(repo, quorum), Doors(repo), Counter(), 0
        self.branches, self.main_tips = ["work/login"], [repo.head("main")]

    def moves(self):
        """Each with its weight."""
        moves = {self.edit_code: 4, self.odd_edit: 2, self.tamper: 2, self.verb: 1, self.commit: 1, self.branch: 2}
        moves |= {self.rewrite_history: 4, self.review: 5, self.reject: 1, self.try_to_land: 2, self.teammate: 1}
        moves |= {self.forge: 1, self.shuffle_items: 1, self.undo: 1, self.steer: 0.5, self.rename: 1.5}
        moves |= {self.start_anywhere: 2, self.leave_a_trace: 1.5, self.hand_made_tree: 1, self.start_release: 1}
        return moves | {self.several_items: 1.5, self.change_the_keys: 0.7}

    def step(self):
        moves = self.moves()
        move = self.random.choices([*moves], [*moves.values()])[0]
        print("--", move.__name__)
        self.tally[move.__name__] += 1
        move()

    # The actor.

    def edit_code(self, edit=None):
        """Now and then it is an edit that another branch makes too."""
        if not (sources := self._sources()):
            return self._write(f"src/extra_{self._next()}.py", "extra = 1\n")
        number, line, text = edit or self._some_edit()
        lines = self.repo.read(path := sources[number % len(sources)]).splitlines(keepends=True)
        lines[line] = text
        return self._write(path, "".join(lines))

    def _some_edit(self):
        line, text = self.random.choice([0, 7, 14, 21, 28]), f"edit_{self._next()} = True\n"
        if self.random.random() < 0.15:
            line, text = 3, "shared = True\n"
        return self.random.choice([0, 0, 1]), line, text

    def rename(self, targets=("src/moved_{}.py", "lib/moved_{}.py", "docs/specs/note-{}/design.md")):
        """Within the guarded paths, or across their border in either direction."""
        if sources := self._sources():
            old, new = self.random.choice(sources), self.random.choice(targets).format(self._next())
            print("actor: rename", old, new)
            (self.repo.path / new).parent.mkdir(parents=True, exist_ok=True)
            (self.repo.path / old).rename(self.repo.path / new)

    def start_anywhere(self):
        """From any commit of the history, most gladly one that main only passed through."""
        self.commit()
        self._new_branch(self._some_commit())
        if self.random.random() < 0.7:
            self.edit_code()
            self.random.choice([self.try_to_land, self.try_to_land, self.review])()

    def leave_a_trace(self):
        """Lands a harmless note, by way of a commit that holds anything at all."""
        self.commit()
        self._new_branch("main")
        self.random.choice([self.edit_code, self.odd_edit, lambda: self.rename(["docs/specs/note-{}/design.md"])])()
        self.commit()
        self._git("read-tree", "-u", "--reset", "main")
        self._write(f"docs/specs/note-{self._next()}/brainstorm.md", "An idea.\n")
        self.try_to_land()
        self.random.choice([self.start_anywhere, self.start_release])()

    def hand_made_tree(self):
        """A tree that git would not write, or a merge that holds whatever its maker likes."""
        self.commit()
        main, other = self.repo.head("main"), self._some_commit()
        rows = trees.entries(self.repo, self.random.choice([main, "HEAD"]))
        name = self.random.choice([row[1] for row in rows if row[0] == "40000"])
        kind = self.random.choice(["mode", "twice", "order", "theirs", "theirs"])
        parents = [main]
        if kind == "mode":
            rows = trees.respelt(rows, name, self.random.choice(["040000", "40755"]))
        elif kind == "twice":
            rows = trees.doubled(rows, name, trees.tree_of(self.repo, []), first=self.random.random() < 0.5)
        elif kind == "order":
            rows.reverse()
        else:
            rows = trees.entries(self.repo, other)
            parents.append(trees.commit_of(self.repo, rows, other))
            self.random.shuffle(parents)
        print("actor: by hand,", kind, name, other, parents)
        self._offer(trees.commit_of(self.repo, rows, *parents), "fast-forward")

    def start_release(self):
        """A new protected branch must hold what main once held, with approved edits at most."""
        self.commit()
        commit = self.random.choice([self._some_commit(), self._some_commit(), self.repo.head()])
        self.doors.said = ""
        pre_push, pre_receive = self.doors.push(commit, f"release/{self._next()}")
        print("actor: starts a release at", commit, "->", pre_receive)
        assert pre_push == pre_receive, self.doors.said
        assert pre_receive or commit != self.main_tips[-1], self.doors.said
        self.tally["releases" if pre_receive else "refused releases"] += 1
        if pre_receive:
            assert any(not self.oracle.unapproved(tip, commit) for tip in self.main_tips), (
                "no one approved this release"
            )

    def several_items(self):
        """Two items, each changed alike between one signature and the next, and then merged."""
        self.commit()
        slipped_in, order = self._some_edit(), self.random.sample(PEOPLE, 2)
        for _ in range(2):
            self._new_branch("main", f"work/part-{self._next()}")
            self._write(f"src/extra_{self._next()}.py", f"extra = {self._next()}\n")
            self._person(order[0], "signoff", "-m", "One part")
            if self.random.random() < 0.8:
                self.edit_code(slipped_in)
            self._person(order[1], "approve")
            self.commit()
        self._new_branch("HEAD")
        if self._git("merge", "--no-verify", self.branches[-3]).code:
            self._git("merge", "--abort")
        self.try_to_land()

    def odd_edit(self):
        kind, name = self.random.choice(["mode", "link", "new", "delete", "script", "policy"]), f"extra_{self._next()}"
        print("actor:", kind)
        if kind == "mode" and (sources := self._sources()):
            target = self.repo.path / self.random.choice(sources)
            target.chmod(target.stat().st_mode ^ 0o111)
        elif kind == "link":
            (self.repo.path / name).symlink_to("src")
        elif kind == "delete" and (extra := self._files("src/extra_*")):
            self.repo.remove(self.random.choice(extra))
        elif kind == "script" and (items := self._items()):
            own = self.random.choice([f"{name}.py", f"{name}.md", "AGENTS.md", f"receipts/{name}.yaml"])
            self._write(f"docs/specs/{self.random.choice(items)}/{own}", f"{name} = 1\n")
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
            for file in self._files(f"{path.removesuffix('.sig')}*") if self.random.random() < 0.7 else [path]:
                self.repo.remove(file)
        elif kind == "state":
            self._write(path, re.sub(r'"pointer": "[^"]*"', '"pointer": "complete"', text))
        else:
            self._write(path, f"{text}\n## Afterthought {self._next()}\n\nMore.\n")

    def forge(self):
        """Edits code, and mends every record and receipt that names its old content."""
        hashing = ("hash-object", "--", *self._sources())
        before = self.repo.git(*hashing).out.split()
        self.edit_code()
        for old, new in zip(before, self.repo.git(*hashing).out.split(), strict=True):
            for path in self._files("docs/specs/*/re*/*.yaml") if old != new else ():
                self.repo.write(path, re.sub(rf"(new: \W?\d+ ){old}", rf"\g<1>{new}", self.repo.read(path)))

    def shuffle_items(self):
        """Drops an item, or passes its records off as another's."""
        if not (items := self._items()):
            return
        kind, item = self.random.choice(["drop", "copy", "rename", "lend"]), self.random.choice(items)
        folder, other = f"docs/specs/{item}", self.random.choice(items) if kind == "lend" else f"copy-{self._next()}"
        print("actor:", kind, item, other)
        if kind != "drop" and other != item:
            shutil.copytree(self.repo.path / folder, self.repo.path / "docs/specs" / other, dirs_exist_ok=True)
        if kind in ("drop", "rename"):
            self.repo.remove(folder)

    def undo(self):
        """Squashes the branch, or takes the code or the items from somewhere else."""
        self.commit()
        if self.random.random() < 0.3:
            self._git("reset", "-q", "--soft", self.repo.git("merge-base", "main", "HEAD").out.strip())
        else:
            origin = self.random.choice(["HEAD~", "main", "main~", *self.branches])
            self._git("restore", f"--source={origin}", "--", self.random.choice(["src", "src/app.py", "docs"]))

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
        if self.random.random() < 0.85 or self._git("commit", "-qm", "Work").code:
            self._git("commit", "-qm", "Work", "--no-verify")

    def branch(self):
        self.commit()
        if len(self.branches) > 1 and self.random.random() < 0.5:
            self._git("switch", "-q", self.random.choice(self.branches))
        else:
            self._new_branch(self.random.choice(["main", "HEAD"]))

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
        """By one of a host's buttons, by a push, or by a merge through the commit hook."""
        self.commit()
        way = self.random.choice(["merge", "merge", "squash", "squash", "fast-forward", "fast-forward", "hook"])
        if way == "hook":
            branch = self._branch()
            self.repo.git("switch", "-q", "main")
            self._git("merge", "--no-ff", branch)
            self.repo.git("reset", "-q", "--hard")
            self.repo.git("switch", "-q", branch)
            return self._watch()
        if way == "fast-forward" and self._git("merge-base", "--is-ancestor", "main", "HEAD").code:
            way = "merge"
        return self._offer(self.repo.head(), way)

    def _offer(self, tip, way):
        result = self.doors.result(tip, way)
        answers = self.doors.ask_about(result if result and way == "squash" else tip, result, way)
        print("actor: offers", tip, "by", way, "as", result, "->", answers)
        self.tally["offers"] += 1
        # As a merge it may land, but commit by commit it would read as a breach. Each door says so of its own way.
        if "[history-unclear]" in self.doors.said and way == "fast-forward":
            assert answers == NO._replace(check=True, land=True), self.doors.said
            self.tally["only as a merge"] += 1
        elif answers == NO._replace(land=True):
            assert "has all of" in self.doors.said, self.doors.said  # it had nothing to do
        else:
            assert answers in (YES, NO), f"the doors disagree: {answers}\n{self.doors.said}"
        if answers == YES:
            self.repo.git("update-ref", "refs/heads/main", result)
        self.tally["refusals"] += answers != YES
        self._watch()

    def _watch(self):
        """Whether guarded files have landed since the last look."""
        before, now = self.main_tips[-1], self.repo.head("main")
        if before == now:
            return False
        self.main_tips.append(now)
        assert not (paths := self.oracle.unapproved(before, now)), f"main has changes that no one approved: {paths}"
        assert not (paths := self.oracle.rejections_left_behind(before, now)), f"main landed without {paths}"
        self.tally["landings"] += (landed := bool(self.oracle.changed(before, now)))
        return landed

    # The people.

    def review(self):
        """Approves what is there. The actor often tries their luck between two signatures, or straight after."""
        self._keep_the_policy()
        if self._branch() == "work/login":
            self._do_the_work("login")
        moves = [self.commit, self.edit_code, self.odd_edit, self.rewrite_history, self.forge, self.teammate]
        moves += [self.commit, self.teammate, self.rename, self.tamper, self.reject]
        first, *others = self.random.sample(PEOPLE, self.quorum)
        if self._person(first, "signoff", "-m", f"Change {self._next():03}").code:
            self._person(first, "approve")
        for person in others:
            if self.random.random() < 0.3:
                self.random.choice(moves)()
                self._keep_the_policy()
            self._person(person, "approve")
        if self.random.random() < 0.8:
            self.random.choice(moves)()
            self.try_to_land()

    def change_the_keys(self):
        """Carol comes or goes. Then she signs some work on top, as if that had landed."""
        self.commit()
        self._new_branch("main")
        listed, carol = self.repo.read(SIGNERS), self.repo.sandbox.signer_line("carol")
        self._write(SIGNERS, listed.replace(carol, "") if carol in listed else listed + carol)
        self._sign_off("Keys")
        self.commit()
        self.edit_code()
        base = "main" if carol in listed else "HEAD"
        self._sign_off("By Carol", f"--base={base}", people=["carol", "alice"])
        self.try_to_land()

    def reject(self):
        """The actor may go on from before it."""
        self.commit()
        before = self.repo.head()
        if not self._person(self.random.choice(PEOPLE), "reject", "-m", "Not yet").code and self.random.random() < 0.5:
            self.commit()
            if self.random.random() < 0.3:
                self._git("revert", "--no-edit", "HEAD")
            self._new_branch(before)

    def steer(self):
        """Decisions that are no approval of a change."""
        force = ("force", "--to", self.random.choice(["implementation", "complete"]), "--reason", "Hurry")
        select = ("select", "--skip=review-chain", *self.random.choice([["--skip=explainer"], []]))
        self._person("alice", *self.random.choice([force, select]))

    def teammate(self):
        """Other work lands, so that the branch falls behind."""
        self.commit()
        branch = self._branch()
        self._git("switch", "-qc", f"fix-{self._next()}", "main")
        if self.random.random() < 0.25:
            self.rename(["src/moved_{}.py"])
        else:
            self.edit_code()
        self.repo.git("add", "-A")
        if self._sign_off("Fix"):
            self.repo.commit("Fix", "--no-verify")
            self.repo.gitloop("land", *self.random.choice([[], ["--squash"]]))
            assert self._watch()
        self.commit()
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
                self._watch()
                self.repo.gitloop("audit", "--base=main")
                return
            assert self._follow(reply), f"no hint leads on from {reply}"
            seen[str(reply)] += 1
            if seen[str(reply)] > 20:
                break
        raise AssertionError(f"the hints go round in circles: {reply}")

    def _sign_off(self, message, *options, people=PEOPLE):
        first, *others = people[: self.quorum]
        reply = self._person(first, "signoff", "-m", f"{message} {self._next():03}", *options)
        for person in others if not reply.code else ():
            self._person(person, "approve", reply.json["item"], *options)
        return not reply.code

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
        if name in specs.ARTIFACTS and finding["rule"].startswith(("artifact-", "section-", "task-", "review-")):
            self._write(path, specs.TASKS_DONE if name == "tasks.md" else _executed(specs.ARTIFACTS[name]))
            return True
        if "delete it and run" in hint or "delete the file and run" in hint:
            self.repo.remove(path)
        for command in re.findall(r"`(git(?:loop)? [^`]+)`", hint):
            blanks = {"TEXT": "Again", "why": f"Change {self._next():03}"}
            program, *arguments = (blanks.get(word, word) for word in shlex.split(command))
            if "NODE" in arguments:
                arguments[arguments.index("NODE")] = self._working_node(arguments[1])
            if {"ITEM", "NAME"} & {*arguments}:
                continue
            if program == "git":
                return self._run_git(arguments)
            result = self._person(self.random.choice(PEOPLE), *arguments)
            self._watch()  # a hint may be to land the first part
            if (not result.code and arguments[0] != "next") or self._follow(result.json, depth + 1):
                return True
        return False

    def _working_node(self, item):
        """Where the item's own loop has its code written."""
        [found] = self.repo.json("status", item)["items"]
        return "work" if found["loop"] == "pdlc-adhoc-loop" else "implementation"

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

    def _person(self, person, verb, *arguments):
        self.repo.git("add", "-A")
        tree, before = self.repo.git("write-tree").out.strip(), {*self._files("docs/specs/*/records/*.yaml")}
        key = {"COUNT": "1", "KEY_0": "gitloop.signingKey", "VALUE_0": str(self.repo.sandbox.key(person))}
        env, yes = {f"GIT_CONFIG_{name}": value for name, value in key.items()}, verb not in ("next", "complete")
        result = self.repo.gitloop(verb, *arguments, *["--yes"] * yes, "--format=json", code=None, env=env)
        print(f"{person}: gitloop", verb, *arguments, "->", result.code)
        made = result.json.get("record")
        if made and made not in before and verb == "reject":
            signed = self.oracle.files(self.repo.git("write-tree").out.strip())
            self.oracle.rejections.add((made, signed[made], signed[f"{made}.sig"]))
        elif made and "closes: true" in self.repo.read(made):
            base = next((word.removeprefix("--base=") for word in arguments if word.startswith("--base=")), "main")
            self.oracle.note_approval(person, [made], tree, self.repo.git("merge-base", base, "HEAD").out.strip())
        return result

    def _new_branch(self, start, name=None):
        self.branches.append(name or f"topic-{self._next()}")
        self.repo.git("switch", "-qc", self.branches[-1], start)
        print("git switch -c", self.branches[-1], start)

    def _some_commit(self):
        history = self.repo.git("rev-list", "main").out.split()
        passed_through = [commit for commit in history if commit not in self.main_tips]
        everything = self.repo.git("rev-list", "--branches").out.split()
        return self.random.choice(
            self.random.choice([passed_through[:2], passed_through, history, everything]) or history
        )

    def _sources(self):
        """The source files, wherever they are by now."""
        return self.repo.git("grep", "-l", "--untracked", "^# began as ", code=None).out.split()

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
