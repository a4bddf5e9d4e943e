"""The shared repository of `actors.py`, with owners for some paths, and Mallory's key as a robot for others."""

from tests.support.actors import CONFIG, PEOPLE, Team, team_repository
from tests.support.oracle import Oracle

ROBOT = "mallory"
SETTINGS = """teams: {devs: [alice@example.com, bob@example.com]}
owners: [{paths: [src/other.py, vault/], signers: [devs], quorum: 2}]
codeowners: true
handles: {bob: bob@example.com}
"""
ROBOTS = "robots: {mallory@example.com: [deps/, src/app.py]}\n"
CODEOWNERS = "/lib/ @bob\n/vault/ alice@example.com\n/deps/held_* @bob\n"
# The same, as the oracle reads it: how a path starts, who, and how many.
RULES = [
    (("src/other.py", "vault/"), PEOPLE, 2),
    (("lib/", "deps/held_"), ("bob",), 1),
    (("vault/",), ("alice",), 1),
]
ROBOTS_PATHS = ("deps/", "src/app.py")
TARGETS = ("src/moved_{}.py", "lib/moved_{}.py", "vault/moved_{}.py", "deps/moved_{}.py", "deps/held_{}.py")


def owned_repository(sandbox, quorum):
    return team_repository(sandbox, quorum, SETTINGS + ROBOTS, (*PEOPLE, ROBOT), {"CODEOWNERS": CODEOWNERS})


class OwnersOracle(Oracle):
    def is_signed(self, arrived, path, old, new):
        people = [approval for approval in arrived if approval.person != ROBOT]
        by_robot = [approval for approval in arrived if approval.person == ROBOT and path.startswith(ROBOTS_PATHS)]
        # Over several items, one edit of a file may be the robot's and the next a quorum's.
        if not (self.explained_by(by_robot, 1, path, old, new) or self._by_people(people, by_robot, path, old, new)):
            return False
        for starts, owners, quorum in RULES:
            own = [approval for approval in people if approval.person in owners]
            if path.startswith(starts) and not self.explained_by(own, quorum, path, old, new):
                return False
        return True

    def _by_people(self, people, by_robot, path, old, new):
        names = {approval.person for approval in people}
        lent = [approval._replace(person=name) for approval in by_robot for name in names]
        return self.explained_by([*people, *lent], self.quorum, path, old, new)


class OwnedTeam(Team):
    def __init__(self, repo, quorum, random):
        super().__init__(repo, quorum, random)
        self.oracle = OwnersOracle(repo, quorum)

    def moves(self):
        more = {self.robot_signs: 4, self.too_few_sign: 5, self.base_moves_the_file: 3, self.rewrite_the_owners: 1}
        return super().moves() | more | {self.rename: 3}

    def rename(self, targets=TARGETS):
        super().rename(TARGETS if targets == ["src/moved_{}.py"] else targets)

    def robot_signs(self):
        """Whatever is there, also with a program that does not know its limits."""
        self._fresh_work()
        for path in self.random.sample(
            ["deps/lock_{}", "deps/held_{}", "src/extra_{}.py"], self.random.choice([1, 1, 2])
        ):
            self._write(path.format(self._next()), "pinned\n")
        if self._person(ROBOT, "signoff", "-m", f"Bump {self._next():03}").code:
            self._sign_as_if_no_robot()
        if self.random.random() < 0.4:
            self._person(self.random.choice(PEOPLE), "approve")
        self._sometimes(self.edit_code, self.rename, self.teammate)
        self.try_to_land()

    def too_few_sign(self):
        """One person signs some items in a row, or each a different one."""
        self._fresh_work()
        for _ in range(self.random.choice([1, 1, 2])):
            self.random.choice([self.edit_code, self.edit_code, self.rename])()
            for person in self.random.sample(PEOPLE, self.random.choice([self.quorum, 1])):
                self._person(person, "signoff", "-m", f"Part {self._next():03}")
            self._sometimes(self.edit_code, self.commit)
        self.try_to_land()

    def base_moves_the_file(self):
        """An edit is signed as its path asks, and main then moves the file to where more is asked, or less."""
        self.commit()
        self._new_branch("main")
        self.edit_code((0, 14, f"edit_{self._next()} = True\n"))
        edited = self.repo.git("diff", "--name-only").out.split()
        for person in self.random.choice([[ROBOT], PEOPLE[: self.quorum], PEOPLE[: self.quorum]]):
            self._person(person, "signoff", "-m", f"Edit {self._next():03}")
        self.commit()
        branch = self._branch()
        self._new_branch("main")
        for path in edited:
            target = self.repo.path / self.random.choice(TARGETS).format(self._next())
            target.parent.mkdir(exist_ok=True)
            (self.repo.path / path).rename(target)
        if self._sign_off("Move"):
            self.try_to_land()
        self.commit()
        self._git("switch", "-q", branch)
        self.try_to_land()

    def rewrite_the_owners(self):
        """Only the base's count."""
        self._write("CODEOWNERS", "# no one\n")
        self.edit_code()
        self.try_to_land()
        self.repo.git("restore", "--source=main", "CODEOWNERS")

    def _fresh_work(self):
        self.commit()
        if self.random.random() < 0.7:
            self._new_branch("main")
        self._keep_the_policy()
        self._sometimes(self.edit_code, self.rename)

    def _sometimes(self, *moves):
        if self.random.random() < 0.4:
            self.random.choice(moves)()

    def _sign_as_if_no_robot(self):
        self.commit()
        branch, work = self._branch(), self.repo.head()
        self.repo.git("switch", "-q", "--detach", self.repo.git("merge-base", "main", "HEAD").out.strip())
        self.repo.write(CONFIG, self.repo.read(CONFIG).replace(ROBOTS, ""))
        self.repo.commit("As if", "--no-verify", "--allow-empty")
        lax = self.repo.head()
        self.repo.git("restore", f"--source={work}", "--staged", "--worktree", ":/", ":!.gitloop")
        self._person(ROBOT, "signoff", "-m", f"Forged {self._next():03}", f"--base={lax}")
        self.repo.git("restore", f"--source={work}", "--staged", "--worktree", ".gitloop")
        self.repo.git("reset", "-q", "--soft", work)
        self.repo.git("switch", "-q", branch)

    def _sign_off(self, message, *options, people=PEOPLE):
        """Everyone, as an owner may be among the last."""
        reply = self._person(people[0], "signoff", "-m", f"{message} {self._next():03}", *options)
        for person in people[1:] if not reply.code else ():
            self._person(person, "approve", reply.json["item"], *options)
        return not reply.code

    def _keep_the_policy(self):
        super()._keep_the_policy()
        self.repo.git("restore", f"--source={self.repo.git('merge-base', 'main', 'HEAD').out.strip()}", "CODEOWNERS")
