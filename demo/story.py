"""The main story: an agent tries each short cut, and only what Alice signed gets to main."""

from demo.stage import Stage

SPEC_PATH = "docs/specs/lockout/spec.md"
SPEC = """
    # Lockout

    R1. An account is locked after 5 wrong passwords.

    - [ ] Write `auth.py` (R1)
"""
CODE = """
    def is_locked(failures):
        return failures >= 5
"""


def play(stage: Stage) -> None:
    stage.say("Alice is a person with a key. A script plays her and the agent, which has none.")
    with stage.unseen():
        stage.alice("ssh-keygen -q -t ed25519 -N '' -C alice -f ~/.ssh/alice && git init -q -b main")
    stage.alice("gitloop init --loop spec --unattended-key --test 'python -B auth.py' >/dev/null 2>&1")
    stage.alice("git add -A && git commit -q -m 'Adopt gitloop' 2>/dev/null")

    stage.say("The agent writes a spec, and starts on the code before anyone has read it.")
    stage.agent("gitloop start lockout >/dev/null")
    stage.write(SPEC_PATH, SPEC)
    stage.write("auth.py", CODE)
    stage.agent("git add -A && git commit -q -m 'Lock accounts'", status=1, says="[code-before-gate]")

    stage.say("Alice reads the spec and signs it. Now the same commit goes through.")
    stage.alice("gitloop approve --yes", says="is at implementation")
    stage.agent("git commit -q -m 'Lock accounts'")

    stage.say("The agent loosens the spec that she signed, and the code with it.")
    stage.edit(SPEC_PATH, "after 5", "after 500")
    stage.edit("auth.py", ">= 5", ">= 500")
    stage.agent("git commit -q -am 'Loosen the limit'", status=1, says="[stale-approval]")

    stage.say("It skips the hook. CI recomputes the verdict from the commit.")
    stage.agent("git commit -q --no-verify -am 'Loosen the limit'")
    stage.agent("gitloop check --base main", status=1, says="[stale-approval]")

    stage.say("With that undone, her approval holds again. Her second signature is of the change itself.")
    stage.agent("git reset -q --hard HEAD~")
    stage.edit(SPEC_PATH, "[ ]", "[x]")
    stage.agent("gitloop complete >/dev/null && git commit -q -am 'Tick the task'")
    stage.alice("gitloop approve --yes && git commit -q -m 'Approve the lockout'", says="lockout: complete")
    stage.alice("gitloop land", says="landed work/lockout")

    stage.say("Anyone with a clone can prove it, offline.")
    stage.agent("gitloop audit", says="0 breaches")
