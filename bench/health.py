#!/usr/bin/env python3
"""The CPU time of `muster-node check`, children included, beside NHC's on the same nhc.conf."""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import BUILD, PROJECT, print_table

sys.path.insert(0, str(PROJECT / "tests/cli"))
from machine import Machine

TURNS = 41
NHC_TURNS = 5
NHC_TARGET_MS = 8
DEFAULT_TARGET_MS = 20
LOG_RECORDS = 10_000
SET_CHILD_SUBREAPER = 36
SAMPLE = PROJECT / "bench/nhc.conf"


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_milliseconds(argv: list) -> float:
    """Orphans come to this process, and are waited for too."""
    before = children_seconds()
    streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    os.posix_spawnp(argv[0], argv, os.environ, file_actions=streams, setsid=True)
    try:
        while True:
            os.wait()
    except ChildProcessError:
        return 1e3 * (children_seconds() - before)


def measure(argv: list, turns: int) -> tuple[float, str]:
    times = sorted(cpu_milliseconds(argv) for _ in range(turns))
    median = statistics.median(times)
    return median, f"{median:.1f} ({times[0]:.1f} to {times[-1]:.1f})"


def tally(argv: list) -> str:
    """What was timed, so that a run which checked little cannot pass for a fast one."""
    result = subprocess.run([*argv, "--json"], capture_output=True, text=True, check=False)
    if result.returncode == 2:
        sys.exit(result.stderr)
    statuses = [each["status"] for each in json.loads(result.stdout)["checks"]]
    return ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))


def record_machine(root: Path) -> Path:
    message = "IPv6: ADDRCONF(NETDEV_CHANGE): cali817bc444564: link becomes ready"
    records = (f"6,{number},{number * 1000},-;{message}" for number in range(LOG_RECORDS))
    Machine(root, gpus=False).write("dev/kmsg", "\n".join(records))
    return root


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conf", nargs="?", type=Path, default=SAMPLE, help="an nhc.conf")
    parser.add_argument(
        "--nhc",
        type=Path,
        default=os.environ.get("NHC_SOURCE"),
        metavar="DIR",
        help="a checkout of NHC (default: $NHC_SOURCE)",
    )
    options = parser.parse_args()
    if not options.conf.is_file():
        parser.error(f"{options.conf} is missing; name an nhc.conf")
    ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    rows, missed = [], False
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        recorded = ["--root", record_machine(scratch / "root")]
        cases = [
            (options.conf.name, ["--nhc-config", options.conf], NHC_TARGET_MS),
            ("Default checks, this machine", [], DEFAULT_TARGET_MS),
            ("Default checks, recorded 384-CPU node", recorded, DEFAULT_TARGET_MS),
        ]
        for number, (name, flags, target) in enumerate(cases):
            argv = [BUILD / "muster-node", "check", "--state", scratch / str(number), *flags]
            results = tally(argv)
            median, figure = measure(argv, TURNS)
            missed |= median > target
            rows.append([name, figure, f"{target}{': missed' if median > target else ''}", results])
    if options.nhc:
        argv = ["bash", options.nhc / "nhc", "-a", "-D", options.nhc, "-c", options.conf]
        argv += ["-l", os.devnull, "MARK_OFFLINE=0", "NHC_RM=none"]
        rows.insert(1, [f"{options.conf.name}, by NHC", measure(argv, NHC_TURNS)[1], "", ""])
    else:
        rows.insert(1, [f"{options.conf.name}, by NHC", "not run: give --nhc", "", ""])
    print_table(["Run", "CPU ms, median (range)", "Target", "Results"], rows)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
