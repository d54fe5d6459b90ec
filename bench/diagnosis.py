#!/usr/bin/env python3
"""How well planted faults are found, beside two baselines. Seeded, so it repeats exactly."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from common import BUILD, print_table

Score = dict[str, Any]


class Row(NamedTuple):
    name: str
    arguments: str
    least_share: float  # of the faults found; with none, of the runs with the right verdict
    most_rounds: int
    verdict: str = "fail"


MIXED = "--fault dead:2 --fault slow:2 --fault intermittent:2 --fault uplink --sweeps 10"
ROWS = [
    Row("nothing", "", 0.99, 6, "pass"),
    Row("1 dead node", "--fault dead:1", 0.999, 6),
    Row("5 dead nodes", "--fault dead:5", 0.999, 6),
    Row("51 dead nodes", "--fault dead:51", 0.999, 6),
    Row("5 nodes 10% slow", "--fault slow:5:10%", 0.99, 7),
    Row("1 uplink 40% slow", "--fault uplink:1:40%", 0.99, 7),
    Row("3 intermittent nodes", "--fault intermittent:3:50% --sweeps 10", 0.97, 16),
    Row("2 nodes together", "--fault combination:1:2", 0.99, 36),
    Row("1 node at scale", "--fault at-scale:1:16", 0.99, 36),
    Row("all kinds at once", MIXED, 0.98, 16),
    Row("fails everywhere", "--fault everywhere", 1, 2, "incomplete"),
]
CONDITIONS = {
    "standard": "",
    "no noise": "--noise 0%",
    "1% noise": "--noise 1%",
    "5% noise": "--noise 5%",
    "2% strays": "--strays 2%",
    "3% spread": "--spread 3%",
    "4:1 uplinks": "--oversubscription 4",
    "uneven, 3:1": "--uneven --oversubscription 3",
    "no topology": "--hide-topology",
}
MOST_ACCUSING = 0.001


def simulate(arguments: str, runs: int) -> tuple[list[Score], float]:
    """The methods' scores, and the most memory used in MB."""
    argv = [str(BUILD / "muster"), "simulate", "--json", "--runs", str(runs), *arguments.split()]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        methods = json.load(process.stdout)["methods"]
        return methods, os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e6


def share_of(row: Row, score: Score) -> float:
    if score["planted"]:
        return score["found"] / score["planted"]
    return score["verdicts"][row.verdict] / score["runs"]


def misses_of(row: Row, score: Score) -> list[str]:
    misses = []
    if share_of(row, score) < row.least_share:
        misses.append(f"{row.name}: {share_of(row, score):.2%}, not {row.least_share:.1%}")
    if score["median_rounds"] > row.most_rounds:
        misses.append(f"{row.name}: {score['median_rounds']:g} rounds, not {row.most_rounds}")
    return misses


def cell(row: Row, score: Score) -> str:
    rounds, accusing = score["median_rounds"], score["runs_accusing_falsely"]
    return f"{share_of(row, score):.2%} / {rounds:g} / {accusing}"


def run_rows(condition: str, runs: int) -> list[list[Score]]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as workers:
        return list(
            workers.map(lambda row: simulate(f"{row.arguments} {condition}", runs)[0], ROWS)
        )


def too_many_accusations(name: str, results: list[list[Score]]) -> list[str]:
    accusing = sum(methods[0]["runs_accusing_falsely"] for methods in results)
    runs = sum(methods[0]["runs"] for methods in results)
    return (
        [f"{name}: {accusing} of {runs} runs accuse falsely"]
        if accusing > MOST_ACCUSING * runs
        else []
    )


def standard(runs: int) -> list[str]:
    results = run_rows("", runs)
    print(f"{runs} runs a row. Cells: found / median rounds / runs that accuse a sound part.\n")
    print_table(
        ["Planted", "Target", "Muster", "Bisection (model)", "Pair, then retest (model)"],
        [
            [
                row.name,
                f"{row.least_share:.1%} / {row.most_rounds}",
                *(cell(row, score) for score in methods),
            ]
            for row, methods in zip(ROWS, results)
        ],
    )
    misses = [miss for row, methods in zip(ROWS, results) for miss in misses_of(row, methods[0])]
    return misses + too_many_accusations("standard", results)


def harder(runs: int) -> list[str]:
    results = {name: run_rows(CONDITIONS[name], runs) for name in list(CONDITIONS)[1:]}
    rows = [
        [
            row.name,
            *(
                f"{share_of(row, each[index][0]):.1%} / {each[index][0]['median_rounds']:g}"
                for each in results.values()
            ),
        ]
        for index, row in enumerate(ROWS)
    ]
    accusing = [
        sum(methods[0]["runs_accusing_falsely"] for methods in each) for each in results.values()
    ]
    passing = [
        sum(methods[0]["verdicts"]["pass"] for methods in each[1:]) for each in results.values()
    ]
    rows.append(["runs that accuse a sound part", *map(str, accusing)])
    rows.append(["runs that pass a planted fault", *map(str, passing)])
    print(f"{runs} runs a row, Muster alone. Cells: found / median rounds.\n")
    print_table(["Planted", *results], rows)
    return [miss for name, each in results.items() for miss in too_many_accusations(name, each)]


def large(runs: int) -> list[str]:
    rows = []
    misses = []
    for size, dead in [(1024, 51), (4096, 51), (16384, 1), (16384, 5), (16384, 51)]:
        (score, *_), megabytes = simulate(f"--size {size} --fault dead:{dead}", runs)
        row = Row(f"{size} nodes", "", 0.999, 10)
        seconds = score["longest_planning_seconds"]
        rows.append(
            [
                str(size),
                str(dead),
                cell(row, score),
                f"{seconds * 1000:.0f} ms",
                f"{megabytes:.0f} MB",
            ]
        )
        misses += misses_of(row, score)
        if seconds > 1 or megabytes > 200:
            misses.append(f"{row.name}: {seconds:.2f} s and {megabytes:.0f} MB")
    print(f"{runs} runs a row.\n")
    print_table(
        ["Nodes", "Dead", "Found / rounds / accusing", "Longest round of judging", "Peak memory"],
        rows,
    )
    return misses


def main() -> int:
    parts = {"standard": standard, "harder": harder, "large": large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", choices=list(parts), action="append")
    arguments = parser.parse_args()

    misses = [miss for name in arguments.only or parts for miss in parts[name](arguments.runs)]
    print("\n".join(f"missed: {miss}" for miss in misses) or "Every target is met.")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
