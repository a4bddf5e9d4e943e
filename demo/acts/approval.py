"""An approval is a signed record."""

from demo.stage import Stage


def play(stage: Stage) -> None:
    stage.say("The agent cannot approve its own design. Alice can.")
    stage.agent("gitloop approve --yes", status=2, says="[no-signing-key]")
    stage.alice("gitloop approve -m 'Five is right' --yes", says="approve design-approval")
    stage.say("Anyone can verify her record, without gitloop.")
    stage.agent(
        "record=$(grep -l 'node: design-approval' docs/specs/lockout/records/*.yaml)\n"
        "       ssh-keygen -Y verify -n gitloop -f .gitloop/allowed_signers"
        " -I alice@example.com -s $record.sig < $record",
        says='Good "gitloop" signature',
    )
    stage.say("With the tasks written, the same code commits.")
    stage.write("docs/specs/lockout/tasks.md", "# Tasks\n\n## Task list\n\n- [ ] Lock at the limit\n")
    stage.agent("gitloop complete", says="is at implementation")
    stage.agent("git add -A && git commit -q -m 'Lock accounts'")
