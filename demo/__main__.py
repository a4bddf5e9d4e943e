"""Plays the main story, or acts of the long tour, and fails at the first step that does not end as told."""

import argparse
import os
import sys
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from demo import story
from demo.acts import ACTS
from demo.stage import Stage, Surprise

NAMES = [act.__name__.rpartition(".")[2].replace("_", "-") for act in ACTS]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m demo", description=__doc__)
    parser.add_argument("acts", nargs="*", metavar="ACT", help=f"show these acts: {', '.join(NAMES)}")
    parser.add_argument("--all", action="store_true", help="show every act")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="play in this new folder, and leave it there")
    options = parser.parse_args()
    if unknown := [name for name in options.acts if name not in NAMES]:
        parser.error(f"there is no act {unknown[0]}; the acts are {', '.join(NAMES)}")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} is already there; name a new folder")
    with ExitStack() as cleanups:
        folder = options.keep or Path(cleanups.enter_context(TemporaryDirectory(prefix="gitloop-demo-")))
        try:
            _play(Stage(folder.resolve()), NAMES if options.all else options.acts)
        except Surprise as surprise:
            print(f"\nThe demo failed: {surprise}", file=sys.stderr)
            return 1
        except BrokenPipeError:  # as under `make demo | head`; Python flushes stdout once more as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
    return 0


def _play(stage: Stage, shown: Collection[str]) -> None:
    if not shown:
        story.play(stage)
        print("\nEvery step ended as told. For more: `make demo ARGS=--all`, or one act, such as")
        print("ARGS=small-fix, second-clone, review-cycle or batch.")
        return
    for number, (name, act) in enumerate(zip(NAMES, ACTS, strict=True), start=1):
        if name in shown:
            print(f"\n=== {number}. {act.__doc__}", flush=True)
            act.play(stage)
        elif any(later in shown for later in NAMES[number:]):
            with stage.unseen():
                act.play(stage)
    print("\nEvery step ended as told.")


if __name__ == "__main__":
    sys.exit(main())
