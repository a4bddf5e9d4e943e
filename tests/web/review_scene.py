"""A small change that waits for review. Alice wrote it, and Bob has only fetched it."""

OLD_LOGIN = '''\
"""Signing in with a password."""

from shop import sessions, users
from shop.errors import LoginFailed


def sign_in(email: str, password: str) -> sessions.Session:
    user = users.find(email)
    if user is None or not user.has_password(password):
        raise LoginFailed("wrong email or password")
    return sessions.start(user)


def sign_out(session: sessions.Session) -> None:
    sessions.end(session)
'''
NEW_LOGIN = '''\
"""Signing in with a password."""

from shop import attempts, sessions, users
from shop.errors import LoginFailed


def sign_in(email: str, password: str) -> sessions.Session:
    if attempts.recent(email) >= attempts.LIMIT:
        raise LoginFailed("too many attempts; try again later")
    user = users.find(email)
    if user is None or not user.has_password(password):
        attempts.record(email)
        raise LoginFailed("wrong email or password")
    return sessions.start(user)


def sign_out(session: sessions.Session) -> None:
    sessions.end(session)
'''
ATTEMPTS = '''\
"""Failed sign-ins, counted for each address."""

from datetime import timedelta

from shop.store import counters

LIMIT = 5
WINDOW = timedelta(minutes=15)


def record(email: str) -> None:
    counters.increment(f"login:{email}", expires=WINDOW)


def recent(email: str) -> int:
    return counters.get(f"login:{email}", default=0)
'''
TEST = """\
def test_the_sixth_attempt_is_refused(alice):
    for _ in range(5):
        assert alice.sign_in("wrong").failed
    assert "too many attempts" in alice.sign_in(alice.password).error
"""
BRANCH = "work/limit-sign-ins"
ITEM = "limit-sign-ins"


class Team:
    def __init__(self, sandbox, *, signers=("alice", "bob"), config=""):
        self.alice = sandbox.governed(signers=signers, config=config, files={"shop/login.py": OLD_LOGIN}, hooks=False)
        self.origin = self.alice.publish()
        self.bob = self.origin.clone("shop", "bob", hooks=False)

    def push(self, message="Work"):
        self.alice.commit(message)
        self.alice.git("push", "-q", "-u", "origin", "HEAD")
        self.bob.git("fetch", "-q")

    def propose(self, branch, files):
        """A branch with no item, whose review is a sign-off."""
        self.alice.git("switch", "-q", "-c", branch, "main")
        for path, text in files.items():
            self.alice.write(path, text)
        self.push(f"Change {branch}")

    def propose_limit(self):
        goal = "After five wrong passwords, lock the address for 15 minutes."
        self.alice.gitloop("start", ITEM, "--loop", "adhoc", "--goal", goal, "--yes")
        self.alice.write("shop/login.py", NEW_LOGIN)
        self.alice.write("shop/attempts.py", ATTEMPTS)
        self.alice.write("tests/test_login.py", TEST)
        self.alice.git("add", "-A")
        self.alice.gitloop("complete", ITEM)
        self.push("Limit sign-in attempts")
