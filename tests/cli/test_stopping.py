"""Interruptions, deadlines, kills and the store."""

import json
import resource
import signal
import sqlite3

import pytest
from helpers import is_alive, wait_until

# Hangs, with a daemon beside it that has left its process group, until the file `go` exists.
HANG = "[ -e go ] && exit; setsid sleep 600 & echo $$ $! > pids.new; mv pids.new pids; sleep 600"


def start_and_hang(muster, *arguments):
    tests = muster.site_test("echo first", name="site/first") + muster.site_test(HANG)
    process = muster.start("certify", "--json", *tests, *arguments)
    wait_until((muster.directory / "pids").exists)
    return process, (muster.directory / "pids").read_text().split()


@pytest.mark.parametrize(
    ("stop", "exit_status", "state"),
    [(signal.SIGINT, 130, "interrupted"), (signal.SIGKILL, -9, "killed"), (None, 3, "timed-out")],
)
def test_a_stopped_run_leaves_nothing_and_resumes(muster, stop, exit_status, state):
    process, pids = start_and_hang(muster, "--timeout", "10m" if stop else "5s")
    if stop:
        assert muster.json("report", exits=3)["state"] == "running"
        process.send_signal(stop)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == exit_status
    wait_until(lambda: not any(map(is_alive, pids)))

    partial = muster.json("report", exits=3)
    assert stop == signal.SIGKILL or json.loads(output) == partial
    assert partial["state"] == state
    assert [trial["test"] for trial in partial["trial_log"]] == ["site/first"]
    assert [each["cause"] for each in partial["untested"]] == ["unfinished"]

    muster.write("go", "")
    whole = muster.json("certify", "--resume", partial["run"])
    assert (whole["run"], whole["verdict"]) == (partial["run"], "pass")
    assert [trial["test"] for trial in whole["trial_log"]] == ["site/first", "site/test"]


def test_a_running_run_keeps_its_node_and_its_record(muster):
    process, _ = start_and_hang(muster)
    try:
        run = muster.json("history")["runs"][0]["run"]
        assert "still going on" in muster.error("certify", "--resume", run)
        untested = muster.json("certify", "--test", "site/first", exits=3)["untested"][0]
        assert (untested["cause"], untested["reason"]) == ("busy", f"another run holds it: {run}")
    finally:
        process.terminate()
        process.communicate()


def test_runs_at_once_share_a_new_store(muster):
    arguments = ["diagnose", "--json", "-w", "n[1-32]", "--sweeps", "4", "--", "true"]
    processes = [muster.start(*arguments) for _ in range(4)]
    reports = [json.loads(process.communicate()[0]) for process in processes]
    for report in reports:
        assert (report["verdict"], report["trials"]) == ("pass", 4 * 16 + 1)
        assert muster.json("report", report["run"]) == report


def test_the_store_has_a_format_and_no_write_ahead_log(muster):
    muster.json("diagnose", "-w", "n[1-2]", "--", "true")
    database = sqlite3.connect(muster.state / "muster.db")
    assert database.execute("PRAGMA user_version").fetchone() == (1,)
    assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    database.close()


def test_a_store_that_cannot_grow_is_an_error_and_loses_nothing(muster):
    first = muster.json("diagnose", "-w", "n[1-2]", "--", "true")
    size = (muster.state / "muster.db").stat().st_size

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size + 50_000, size + 50_000))

    flood = ["diagnose", "-w", "n[1-4]", "--", "head", "-c", "500000", "/dev/zero"]
    assert "the disk is full" in muster.error(*flood, preexec_fn=limit_file_size)
    assert muster.json("report", first["run"]) == first


def test_another_programs_file_is_left_alone(muster):
    path = muster.write("state/muster.db", "not a database\n" * 100)
    assert "cannot use the store" in muster.error("certify")
    assert path.read_text() == "not a database\n" * 100
