"""A repository adopts gitloop."""

from demo.stage import Stage


def play(stage: Stage) -> None:
    stage.say("Alice is a person with a key. The agent is played by this script, and has none configured.")
    stage.alice("ssh-keygen -q -t ed25519 -N '' -C alice -f ~/.ssh/alice")
    stage.alice("git init -q -b main")
    stage.write("README.md", "# Teh shop\n")
    stage.write(".gitignore", "__pycache__/\n")
    stage.write("auth.py", "def is_locked(failures):\n    return False\n")
    stage.say("A script cannot type a passphrase, so her key has none. In real use, that would let an agent sign.")
    stage.alice("gitloop init --unattended-key --test 'python -B -m doctest auth.py'")
    stage.alice("git add -A && git commit -q -m 'Adopt gitloop'")
