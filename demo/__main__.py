"""Plays the acts in order, and fails at the first step that does not end as told."""

import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from demo.acts import ACTS
from demo.stage import Stage, Surprise


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m demo", description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="play in this new folder, and leave it there")
    keep = parser.parse_args().keep
    if keep and keep.exists():
        parser.error(f"{keep} is already there; name a new folder")
    with ExitStack() as cleanups:
        stage = Stage((keep or Path(cleanups.enter_context(TemporaryDirectory(prefix="gitloop-demo-")))).resolve())
        try:
            for number, act in enumerate(ACTS, start=1):
                print(f"\n=== {number}. {act.__doc__}", flush=True)
                act.play(stage)
        except Surprise as surprise:
            print(f"\nThe demo failed: {surprise}", file=sys.stderr)
            return 1
        except BrokenPipeError:  # as under `make demo | head`; Python flushes stdout once more as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
    print("\nEvery step ended as told.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
