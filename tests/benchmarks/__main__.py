"""Prints each row's ratio of medians, and fails if one is past its limit."""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.rows import ROWS
from tests.benchmarks.timing import medians
from tests.support.sandbox import Sandbox


def measure(row, samples):
    with TemporaryDirectory(prefix="gitloop-bench-") as folder:
        root = Path(folder)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / "alice"], check=True)
        trial = row.prepare(Sandbox(root, root))
        subject, baseline, *others = medians(trial, samples, row.warm_ups)
    return subject, baseline, dict(zip(trial.beside, others, strict=True))


def main():
    rows = {row.name: row for row in ROWS}
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these rows: {', '.join(rows)}")
    parser.add_argument("--samples", type=int, help="of each command, in place of the row's own number")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in rows]:
        parser.error(f"there is no row {unknown[0]}; the rows are {', '.join(rows)}")
    if options.samples is not None and options.samples < 1:
        parser.error("--samples must be at least 1")
    git = subprocess.check_output(["git", "--version"], text=True).strip()
    machine = f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"{machine}; Python {platform.python_version()}; {git}", flush=True)
    failed = False
    for row in (rows[name] for name in options.names or rows):
        samples = options.samples or row.samples
        print(f"\n{row.name}: {row.title}; medians of {samples}", flush=True)
        subject, baseline, beside = measure(row, samples)
        failed |= is_over(f"  wall     {figures(subject.wall, baseline.wall)}", subject.wall / baseline.wall, row.limit)
        if baseline.cpu > baseline.wall / 100:
            print(f"  CPU      {figures(subject.cpu, baseline.cpu)}")
        if row.memory_limit:
            ratio = subject.memory / baseline.memory
            said = f"  memory   {subject.memory / 1024:8,.1f} MiB / {baseline.memory / 1024:8,.1f} MiB = {ratio:5.2f}"
            failed |= is_over(said, ratio, row.memory_limit)
        if row.peak_mib:
            failed |= is_over(f"  memory   {subject.memory / 1024:8,.1f} MiB", subject.memory / 1024, row.peak_mib)
        for name, cost in beside.items():
            print(f"  {name:<8} {figures(cost.wall, baseline.wall)}")
    return int(failed)


def is_over(said, ratio, limit):
    over = limit is not None and ratio > limit
    print(said + (f"  limit {limit:g}: {'OVER' if over else 'ok'}" if limit else ""), flush=True)
    return over


def figures(subject, baseline):
    return f"{subject * 1000:9,.1f} ms / {baseline * 1000:9,.1f} ms = {subject / baseline:5.2f}"


if __name__ == "__main__":
    sys.exit(main())
