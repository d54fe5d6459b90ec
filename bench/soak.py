#!/usr/bin/env python3
"""Certify sound machines again and again. Every run must pass."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable

from common import BUILD, print_table, running_lab

TARGETS = ("local", "ssh", "slurm")


def soak(name: str, runs: int, certify: Callable[[], str]) -> tuple[list[str], bool]:
    reports = []
    for number in range(1, runs + 1):
        report = json.loads(certify())
        reports.append(report)
        print(f"{name} {number}: {report['verdict']} in {report['seconds']:.0f} s", file=sys.stderr)
        if report["verdict"] != "pass":
            print(json.dumps(report["findings"] + report["untested"], indent=1), file=sys.stderr)

    passed = sum(report["verdict"] == "pass" for report in reports)
    seconds = [report["seconds"] for report in reports]
    rounds = statistics.median(report["rounds"] for report in reports)
    row = [
        name,
        f"{passed} of {runs}",
        f"{rounds:g}",
        f"{statistics.median(seconds):.0f} s",
        f"{max(seconds):.0f} s",
    ]
    return row, passed == runs


def soak_this_machine(runs: int) -> tuple[list[str], bool]:
    with tempfile.TemporaryDirectory() as state:
        argv = [str(BUILD / "muster"), "certify", "--json", "--quiet", "--state", state]
        return soak(
            "this machine",
            runs,
            lambda: subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=False).stdout,
        )


def soak_lab(via: str, runs: int) -> tuple[list[str], bool]:
    with running_lab("soak", 8, leaf_count=2) as lab:
        argv = ["muster", "certify", "--json", "--via", via, "-w", "n[1-8]"]
        return soak(f"lab, 8 nodes, {via}", runs, lambda: lab.run("head", *argv).stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--only", choices=TARGETS, action="append")
    arguments = parser.parse_args()

    results = [
        soak_this_machine(arguments.runs) if target == "local" else soak_lab(target, arguments.runs)
        for target in arguments.only or TARGETS
    ]
    print_table(
        ["Target", "Passed", "Median rounds", "Median time", "Longest"], [row for row, _ in results]
    )
    return 0 if all(passed for _, passed in results) else 1


if __name__ == "__main__":
    sys.exit(main())
