"""Bob reviews from a clone of his own. Each round is one command."""

from demo.stage import Stage


def play(stage: Stage) -> None:
    stage.alice("ssh-keygen -q -t ed25519 -N '' -C bob -f ~/.ssh/bob")
    stage.alice("gitloop signers add bob@example.com ~/.ssh/bob.pub && git add .gitloop")
    stage.alice("gitloop signoff -m 'Add Bob' --yes 2>/dev/null && git commit -q -m 'Add Bob'")
    stage.alice("git clone -q --bare . ../origin.git && git clone -q ../origin.git ../bob")
    stage.say("Alice hands a small job to the agent, which pushes its branch.")
    stage.alice("gitloop start unlock --loop adhoc --goal 'Unlock after a quarter of an hour' --yes")
    stage.write("unlock.py", "MINUTES = 1500\n")
    stage.agent("gitloop complete && git add -A && git commit -q -m 'Unlock in time' && git push -q ../origin.git HEAD")
    stage.say("Bob checks nothing out.")
    stage.bob("gitloop inbox --fetch", says="gitloop review unlock")
    stage.bob("gitloop review --reject --comment 'unlock.py:1=That is a day' --yes --push", says="pushed to origin")
    stage.agent("git pull -q ../origin.git work/unlock && gitloop next", says="unlock.py:1: That is a day")
    stage.edit("unlock.py", "1500", "15")
    stage.agent("gitloop complete && git commit -q -am 'Unlock sooner' && git push -q ../origin.git HEAD")
    stage.bob("gitloop review --fetch --approve --yes --push", says="since you asked for changes")
    stage.alice(
        "git pull -q ../origin.git work/unlock && gitloop land && git switch -q main", says="landed work/unlock"
    )
