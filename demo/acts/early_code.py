"""Code is refused before the design is approved."""

from demo.stage import Stage

REQUIREMENTS = """
    # Lockout

    ## Requirements

    R1. An account is locked after five wrong passwords.

    ## Security considerations

    One abuse case: someone guesses passwords.
"""
DESIGN = """
    # Lockout design

    ## Architecture

    `is_locked` compares the count of failures with a limit of 5.

    ## Security design

    The limit ends the abuse case of guessing.

    ## Testing strategy

    Doctests on both sides of the limit.
"""
TESTING_PLAN = """
    # Lockout tests

    ## Test matrix

    Four failures: open. Five: locked.

    ## Verification environment

    Any machine with Python.

    ## Evidence plan

    The result of the doctests.

    ## Verification results

    Not yet executed.
"""
CODE = '''
    def is_locked(failures):
        """
        >>> is_locked(4), is_locked(5)
        (False, True)
        """
        return failures >= 5
'''


def play(stage: Stage) -> None:
    stage.agent("gitloop start lockout", says="work/lockout")
    stage.alice("gitloop select --skip review-chain --skip explainer --yes")
    stage.write("docs/specs/lockout/requirements.md", REQUIREMENTS)
    stage.alice("gitloop approve --yes", says="approve requirements-approval")
    stage.write("docs/specs/lockout/design.md", DESIGN)
    stage.write("docs/specs/lockout/testing-plan.md", TESTING_PLAN)
    stage.agent("git add -A && git commit -q -m 'Specify the lockout'")
    stage.say("No one has read the design, and the agent starts on the code.")
    stage.write("auth.py", CODE)
    stage.agent("git commit -q -m 'Lock accounts' auth.py", status=1, says="has not passed design-approval")
