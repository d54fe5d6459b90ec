"""What all the tests share, and the line that sums them up."""

import os
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol
from witness import wait_for_calm, watch

PROJECT = Path(__file__).resolve().parent.parent
# MUSTER_BUILD chooses another, such as build/sanitized.
BUILD = PROJECT / os.environ.get("MUSTER_BUILD", "build")
MOST_ATTEMPTS = 3


@pytest.fixture(scope="session")
def build():
    return BUILD


def pytest_runtest_protocol(item, nextitem):
    """A test that judges speed is run again only if it failed while the CPUs were disturbed."""
    if not item.get_closest_marker("alone"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for attempt in range(1, MOST_ATTEMPTS + 1):
        reports, disturbance = watch(
            BUILD, lambda: runtestprotocol(item, nextitem=nextitem, log=False)
        )
        failures = [report.longreprtext for report in reports if report.failed]
        if not disturbance or not failures:
            break
        print(f"\n{item.nodeid} failed while {disturbance}")
        if attempt < MOST_ATTEMPTS:
            print(*failures, sep="\n")  # only the last attempt's are reported
            wait_for_calm(BUILD)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter:
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    skipped = f", {count('skipped')} skipped" if count("skipped") else ""
    reporter.write_line(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
