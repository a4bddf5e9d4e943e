"""Stands in for the agents of a batch. No model is involved: each task has a fixed edit."""

import os
import sys

EDITS = {
    "task-tax": ("tax.py", "def taxed(cents):\n    return round(cents * 1.2)\n"),
    "task-hours": ("hours.py", "OPEN, CLOSE = 9, 17\n"),
    "task-total": ("total.py", "from tax import taxed\n\n\ndef total(prices):\n    return taxed(sum(prices))\n"),
    "task-sundays": ("hours.py", "SUNDAYS = False\n"),
}


def main() -> None:
    sys.stdin.read()
    if os.environ["GITLOOP_STAGE"].startswith("appraise"):
        print("[]")
    else:
        path, text = EDITS[os.environ["GITLOOP_NODE"]]
        with open(path, "a") as file:
            file.write(text)


if __name__ == "__main__":
    main()
