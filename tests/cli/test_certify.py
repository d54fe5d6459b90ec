"""certify on this machine, and its reports."""

import json
import os
import pty
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import findings

RATE = {"rate": {"pattern": r"rate (\S+)", "unit": "MB/s"}}


@pytest.mark.alone
def test_this_machine_with_no_configuration(muster):
    report = muster.json("certify")
    assert (report["format"], report["verdict"], report["findings"]) == (1, "pass", [])
    assert [node["status"] for node in report["nodes"]] == ["pass"]
    measured = {
        (each["test"], each["metric"]) for each in report["measurements"] if each["value"] > 0
    }
    assert {("compute/cpu", "throughput"), ("memory/bandwidth", "bandwidth")} <= measured
    assert ("communication/tcp", "absent") in {
        (each["test"], each["cause"]) for each in report["untested"]
    }
    assert "could not be compared with like nodes" in " ".join(muster.run("report").stdout.split())
    assert muster.json("report", report["run"][-4:]) == report


def test_a_test_that_does_not_apply_alone_is_no_pass(muster):
    report = muster.json("certify", "--test", "communication/tcp", exits=3)
    assert report["nodes"][0]["status"] == "untested"


@pytest.mark.alone
def test_a_missed_threshold_fails_without_blaming_the_node(muster):
    test = muster.site_test("echo rate 5", metrics=RATE)
    report = muster.json("certify", *test, "--threshold", "site/test:rate>=6", exits=1)
    assert findings(report) == [("faulty", "fleet", "site/test")]
    assert "the threshold is at least 6" in report["findings"][0]["reason"]
    assert muster.json("certify", *test, "--threshold", "site/test:rate>=5")["verdict"] == "pass"


@pytest.mark.parametrize(("unit", "exits"), [("s", 0), ("ms", 3), ("", 3)])
def test_a_time_is_not_held_to_a_threshold_in_another_unit(muster, unit, exits):
    metric = {"pattern": r"took (\S+)", "better": "lower", "max": 50}
    metrics = {"took": {**metric, "unit": unit} if unit else metric}
    muster.json("certify", *muster.site_test("echo took 100ms", metrics=metrics), exits=exits)


def test_wrong_answers_fail_a_lone_node(muster):
    test = muster.site_test("""echo '{"wrong": "bit 7 flipped"}'""")
    report = muster.json("certify", *test, exits=1)
    assert report["nodes"][0]["status"] == "faulty"
    assert "bit 7 flipped" in report["findings"][0]["reason"]


@pytest.mark.parametrize(
    ("script", "keys", "reason"),
    [
        ("echo broken >&2; exit 4", {}, "broken (exit 4)"),
        ("kill -SEGV $$", {}, "killed by signal 11"),
        ("echo nothing", {"metrics": RATE}, "no line of its output gives a number"),
        ("sleep 60", {"seconds": 0.1, "timeout": 0.1}, "timed out after 0.2 s"),
    ],
)
def test_a_test_that_never_passes_is_incomplete(muster, script, keys, reason):
    report = muster.json("certify", *muster.site_test(script, **keys), exits=3)
    assert findings(report) == [("suspect", "fleet", "site/test")]
    assert reason in report["findings"][0]["reason"]


@pytest.mark.parametrize(("exit_status", "verdict"), [(0, 0), (1, 3)])
def test_absent_hardware_leaves_a_pass_only_with_a_clean_exit(muster, exit_status, verdict):
    absent = muster.site_test(f"""echo '{{"absent": "no tape"}}'; exit {exit_status}""")
    muster.json("certify", *absent, *muster.site_test("true", name="site/other"), exits=verdict)


def test_a_missing_program_is_untested(muster):
    report = muster.json("certify", *muster.site_test("no-such-benchmark"), exits=3)
    assert report["findings"] == []
    assert report["untested"][0]["cause"] == "cannot-run"
    assert "no-such-benchmark" in report["untested"][0]["reason"]


def test_burn_in_notices_a_node_that_starts_well_and_slows(muster):
    script = "if [ -e warm ]; then echo rate 70; else echo rate 100; touch warm; fi"
    test = muster.site_test(script, metrics=RATE)
    report = muster.json("certify", *test, "--duration", "20s", exits=1)
    assert [finding["part"] for finding in report["findings"]] == ["node"]
    assert "it started at 100" in report["findings"][0]["reason"]


def test_burn_in_shares_its_duration_among_the_passes(muster):
    test = muster.site_test("echo rate {seconds}", metrics=RATE)
    report = muster.json("certify", *test, "--duration", "8h")
    assert [each["value"] for each in report["measurements"]] == [3600] * 8


def test_burn_in_gives_the_time_of_absent_gpus_to_the_other_tests(muster):
    test = muster.site_test("echo rate {seconds}", metrics=RATE)
    report = muster.json("certify", *test, "--test", "memory/gpu", "--duration", "8h")
    assert [each["value"] for each in report["measurements"]] == [3600] * 8


def test_output_stays_text_in_every_format(muster):
    test = muster.site_test(r"""printf '<b>&"\033[2J\377]]>\n' >&2; exit 1""")
    report = muster.json("certify", *test, exits=3)
    assert '<b>&"\ufffd]]>' in report["findings"][0]["reason"]
    assert "\033" not in muster.run("report").stdout + muster.run("report", "--trial", "1").stdout
    error = ElementTree.fromstring(muster.run("report", "--format", "junit").stdout).find(
        ".//error"
    )
    assert '<b>&"' in error.get("message")


def test_a_flood_of_output_is_read_but_not_kept(muster):
    script = "echo start; head -c 30000000 /dev/zero | tr '\\0' x; echo; echo rate 9"
    report = muster.json("certify", *muster.site_test(script, metrics=RATE))
    assert report["measurements"][0]["value"] == 9
    raw = muster.run("report", "--trial", "1").stdout
    assert "start" in raw and "bytes were not kept" in raw and raw.endswith("rate 9\n")
    assert (muster.state / "muster.db").stat().st_size < 2_000_000


def test_history(muster):
    passed = muster.json("certify", *muster.site_test("true"))
    failed = muster.json("certify", *muster.site_test("false"), exits=3)
    runs = muster.json("history")["runs"]
    assert [(run["run"], run["verdict"]) for run in runs] == [
        (failed["run"], "incomplete"),
        (passed["run"], "pass"),
    ]
    assert len(muster.json("history", "-w", passed["nodes"][0]["name"], "-n", "1")["runs"]) == 1
    assert muster.json("history", "-w", "elsewhere")["runs"] == []
    assert muster.json("history", "-w", "elsewhere[1-100]")["runs"] == []
    many = f"elsewhere[1-100],{passed['nodes'][0]['name']}"
    assert len(muster.json("history", "-w", many, "-n", "1")["runs"]) == 1


def on_a_terminal(muster, *arguments):
    reader, writer = pty.openpty()
    process = muster.start(*arguments, stdout=writer, stderr=writer)
    os.close(writer)
    shown = b""
    try:
        while piece := os.read(reader, 4096):
            shown += piece
    except OSError:
        process.wait()
    os.close(reader)
    return shown.decode()


def test_a_terminal_gets_live_progress_and_colour(muster):
    test = muster.site_test("sleep 0.6")
    shown = on_a_terminal(muster, "certify", *test)
    assert "\r\033[K[" in shown and "\033[1;32mPASS" in shown
    muster.environment["NO_COLOR"] = "1"
    assert "\033[1;32m" not in on_a_terminal(muster, "certify", *test)
    assert "\033" not in muster.run("certify", *test).stderr


@pytest.mark.alone
def test_a_loaded_machine_is_busy_not_slow(muster):
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    try:
        report = muster.json("certify", "--test", "compute/cpu", exits=3)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert (report["trials"], report["untested"][0]["cause"]) == (0, "busy")


class TestCopyingTheNodeProgram:
    """Through a stand-in for ssh; tests/lab has the real one."""

    @pytest.fixture
    def test(self, muster):
        stand_ins = Path(__file__).with_name("stand_ins")
        muster.environment.update(PATH=f"{stand_ins}:/usr/bin:/bin", TMPDIR=str(muster.directory))
        return ["-w", "far", *muster.site_test('echo "$MUSTER_NODE_PROGRAM" > program')]

    def program_used(self, muster):
        return Path((muster.directory / "program").read_text().strip())

    def test_it_is_copied_once_and_again_if_it_differs(self, muster, test):
        muster.json("certify", *test)
        copy = self.program_used(muster)
        assert copy.parent.parent == muster.directory
        assert copy.parent.stat().st_mode & 0o077 == 0

        inode = copy.stat().st_ino
        muster.json("certify", *test)
        assert copy.stat().st_ino == inode
        copy.write_text("#!/bin/sh\nexit 1\n")
        muster.json("certify", *test)
        assert copy.read_bytes() == (muster.build / "muster-node").read_bytes()

    def test_it_may_be_removed_during_the_run(self, muster, test):
        sweep = muster.site_test('rm "$MUSTER_NODE_PROGRAM"', name="site/sweep")
        facts = muster.site_test('"$MUSTER_NODE_PROGRAM" facts', name="site/facts")
        assert muster.json("certify", "-w", "far", *sweep, *facts)["verdict"] == "pass"

    def test_an_installed_one_is_used_if_it_is_the_same(self, muster, test):
        muster.environment["PATH"] += f":{muster.build}"
        muster.json("certify", *test)
        assert self.program_used(muster) == muster.build / "muster-node"

    def test_one_that_cannot_start_says_why(self, muster, test):
        broken = muster.write("broken", "#!/bin/sh\necho 'GLIBC_9.9 not found' >&2; exit 1\n")
        untested = muster.json("certify", *test, "--node-binary", broken, exits=3)["untested"][0]
        assert untested["cause"] == "cannot-start"
        assert "GLIBC_9.9 not found" in untested["reason"]

    def test_another_architecture_needs_its_own_build(self, muster, test):
        muster.write("bin/uname", "#!/bin/sh\necho riscv64\n").chmod(0o755)
        muster.environment["PATH"] = f"{muster.directory}/bin:{muster.environment['PATH']}"
        result = muster.run("certify", "--json", *test)
        assert "no build for riscv64" in json.loads(result.stdout)["untested"][0]["reason"]
