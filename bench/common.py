"""What the benchmarks share."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

PROJECT = Path(__file__).resolve().parent.parent
BUILD = PROJECT / "build"
sys.path.insert(0, str(PROJECT / "tests/lab"))

if TYPE_CHECKING:
    from cluster import Lab


@contextmanager
def running_lab(name: str, count: int, leaf_count: int = 1, slurm: bool = True) -> Iterator[Lab]:
    from cluster import Lab, why_unavailable

    reason = why_unavailable()
    if reason:
        sys.exit(reason)
    lab = Lab(name, count, leaf_count, slurm)
    lab.up(BUILD)
    try:
        yield lab
    finally:
        lab.down()


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """As Markdown, ready for the docs."""
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
