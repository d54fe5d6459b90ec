#!/usr/bin/env python3
"""Ten rounds of a trivial test on 32 hosts over SSH, beside ten calls of pdsh. Needs root."""

from __future__ import annotations

import json
import shutil
import statistics
import sys
import time
from typing import TYPE_CHECKING

from common import print_table, running_lab

if TYPE_CHECKING:
    from cluster import Lab

HOSTS = 32
ROUNDS = 10
TURNS = 3
TARGET = 1 / 3
NODES = f"n[1-{HOSTS}]"


def time_muster(lab: Lab) -> float:
    """From cold: muster-node has to be copied to every host."""
    for node in lab.nodes:
        lab.run(node, "rm", "-rf", "/tmp/muster-4242")
    started = time.monotonic()
    result = lab.run(
        "head",
        "muster",
        "certify",
        "--json",
        "-w",
        NODES,
        "--catalog",
        "trivial.yaml",
        "--test",
        "trivial",
    )
    elapsed = time.monotonic() - started
    report = json.loads(result.stdout)
    if (report["verdict"], report["trials"]) != ("pass", HOSTS * ROUNDS):
        sys.exit(f"the run went wrong: {result.stdout[:2000]}")
    return elapsed


def time_pdsh(lab: Lab) -> float:
    started = time.monotonic()
    for _ in range(ROUNDS):
        lab.run("head", "pdsh", "-S", "-R", "ssh", "-w", NODES, "true").check_returncode()
    return time.monotonic() - started


def main() -> int:
    if not shutil.which("pdsh"):
        sys.exit("this needs the package pdsh")
    with running_lab("launch", HOSTS, slurm=False) as lab:
        for node in lab.nodes:
            lab.cgroups.limit_cpu(node, None)
        (lab.home / "trivial.yaml").write_text(
            f'test: trivial\ncommand: ["true"]\nsweeps: {ROUNDS}\n'
        )
        turns = [(time_muster(lab), time_pdsh(lab)) for _ in range(TURNS)]

    ours, theirs = (statistics.median(side) for side in zip(*turns))
    row = [f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f}", f"{TARGET:.2f} or less"]
    print_table(["Muster", "pdsh", "Ratio", "Target"], [row])
    return 0 if ours <= TARGET * theirs else 1


if __name__ == "__main__":
    sys.exit(main())
