"""Stands in for a coding agent and its reviewer. No model is involved: it picks fixed answers by what it is told."""

import os
import sys
from pathlib import Path

TRUNCATES = '''\
def discounted(cents, percent):
    """
    >>> discounted(1000, 25), discounted(997, 25)
    (750, 748)
    """
    return int(cents * (100 - percent) / 100)
'''
ROUNDS = TRUNCATES.replace("int(", "round(")
CHECKS = ROUNDS.replace(
    "    return", '    if not 0 <= percent <= 100:\n        raise ValueError("percent is 0 to 100")\n    return'
)
OBJECTION = "A discount above 100 gives a negative price."


def main() -> None:
    prompt, code = sys.stdin.read(), Path("prices.py")
    if os.environ["GITLOOP_STAGE"].startswith("appraise"):
        print("[]" if "ValueError" in code.read_text() else f"- {{file: prices.py, law: sound, issue: {OBJECTION}}}")
    else:
        code.write_text(CHECKS if OBJECTION in prompt else ROUNDS if "Failed example" in prompt else TRUNCATES)


if __name__ == "__main__":
    main()
