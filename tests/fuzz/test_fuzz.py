"""Runs each fuzz target under ASan and UBSan: its seeds, and the same mutations of them each time.

A seed whose name starts with "refused" must be refused, and any other must be taken.
"""

import re
from pathlib import Path

import pytest
from replay import replay

SEEDS = Path(__file__).resolve().parent / "seeds"
TARGETS = sorted(folder.name for folder in SEEDS.iterdir())
USUAL_MUTATIONS = 500
# Each of these writes a tree of files.
MUTATIONS = {"machine-metrics": 100, "machine-health": 100, "machine-nhc": 100}


def test_every_target_has_seeds(tmp_path):
    assert sorted(replay(tmp_path).split()) == TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_target(target, tmp_path):
    seeds = sorted((SEEDS / target).iterdir())
    mutations = MUTATIONS.get(target, USUAL_MUTATIONS)

    output = replay(tmp_path, target, *seeds, "--mutations", str(mutations))

    assert dict(re.findall(r"([^/\n]+): (taken|refused),", output)) == {
        seed.name: "refused" if seed.name.startswith("refused") else "taken" for seed in seeds
    }
    # Mutations that all fail at the first word would try little of the parser.
    assert int(re.search(r"(\d+) of \d+ mutations taken", output)[1]) > 0
