"""Fuzzes each parser for a while, and prints one input for each kind of fault."""

import argparse
import sys
from random import Random
from time import process_time

from tests.fuzz.mutation import mutate, pump
from tests.fuzz.running import fault, growth_fault
from tests.fuzz.targets import TARGETS


def fuzz(target, random, seconds):
    """How many inputs were tried, and the shortest for each fault. Half of the time goes to long inputs."""
    faults, tried = {}, 0
    for long in (False, True):
        end = process_time() + seconds / 2
        while process_time() < end:
            tried += 1
            given = (pump if long else mutate)(random, random.choice(target.seeds))
            if found := (growth_fault if long else fault)(target, given):
                shown = f"{given[0][-60:]!r} + {given[1]!r} * N + {given[2][:30]!r}" if long else repr(given)
                faults[found] = min(faults.get(found, shown), shown, key=len)
    return tried, faults


def main():
    parser = argparse.ArgumentParser(prog="make fuzz ARGS=", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=4, help="of processor time for each target")
    parser.add_argument("--seed", default="0")
    options = parser.parse_args()
    if unknown := {*options.names} - {*TARGETS}:
        parser.error(f"there is no target {min(unknown)}")
    failed = False
    for name in options.names or TARGETS:
        tried, faults = fuzz(TARGETS[name], Random(f"{options.seed} {name}"), options.seconds)
        print(f"{name}: {tried} inputs, {len(faults)} faults", flush=True)
        for found, shown in faults.items():
            print(f"  {found}\n    {shown}", flush=True)
        failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
