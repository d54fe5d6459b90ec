"""A small seeded version of bench/diagnosis.py, against the same targets."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from diagnosis import CONDITIONS, ROWS, misses_of


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_the_targets_are_met(muster, row):
    score = muster.json("simulate", "--runs", "101", *row.arguments.split())["methods"][0]
    assert misses_of(row, score) == []
    assert score["runs_accusing_falsely"] == 0


@pytest.mark.parametrize("condition", list(CONDITIONS)[1:])
def test_harder_conditions_accuse_no_sound_part(muster, condition):
    for row in ROWS:
        arguments = f"{row.arguments} {CONDITIONS[condition]}".split()
        score = muster.json("simulate", "--runs", "5", *arguments)["methods"][0]
        assert score["runs_accusing_falsely"] == 0, row.name


def test_the_baselines_are_labelled_and_miss_what_they_must(muster):
    methods = muster.json("simulate", "--size", "128", "--fault", "uplink", "--runs", "20")[
        "methods"
    ]
    assert [(each["method"], each["model"], each["found"]) for each in methods] == [
        ("muster", False, 20),
        ("bisection", True, 0),
        ("pair-then-retest", True, 0),
    ]


def test_on_the_users_topology_and_repeatably(muster):
    lines = "".join(f"SwitchName=s{leaf} Nodes=r{leaf}n[1-9]\n" for leaf in range(5))
    arguments = ["simulate", "--topology", muster.write("t", lines), "--fault", "dead:2"]
    output = muster.run(*arguments).stdout
    assert output.startswith("100 runs on 45 nodes")
    assert muster.run(*arguments).stdout == output
