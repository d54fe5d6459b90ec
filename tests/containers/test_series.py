"""What a certification records during its trials, and what a slow finding makes of it."""

import json
import os
import sys
from pathlib import Path

import pytest
from helpers import Muster, is_alive

TESTS = Path(__file__).resolve().parent.parent
sys.path.extend([str(TESTS / "gpu"), str(TESTS / "lab")])

from gpus import Gpus  # noqa: E402

from cluster import Faults, Lab, why_unavailable  # noqa: E402

pytestmark = pytest.mark.alone

SOFT_THERMAL = 0x20


@pytest.fixture
def muster(build, tmp_path):
    return Muster(build, tmp_path)


def series_of(trial):
    return {(each["device"], each["name"]): each for each in trial["series"]}


def gpu_test(muster, script, rates):
    lines = [
        {"metric": "rate", "device": f"gpu{gpu}", "value": rate} for gpu, rate in enumerate(rates)
    ]
    printing = "; ".join(f"echo '{json.dumps(line)}'" for line in lines)
    keys = {"needs": "gpu", "devices": "gpu", "sweeps": 1, "metrics": {"rate": {"unit": "TFLOP/s"}}}
    return muster.site_test(f"{script}; {printing}", **keys)


def test_a_slow_gpu_is_said_to_be_hot(muster, build, tmp_path):
    gpus = Gpus(build, tmp_path / "scenario", 6, temperature=65, sm_clock=1980, reasons=0)
    gpus.set(2, temperature=91, sm_clock=1200, reasons=SOFT_THERMAL)
    muster.environment.update(gpus.environment)
    report = muster.json(
        "certify", *gpu_test(muster, "sleep 1.2", [600, 601, 400, 599, 600, 602]), exits=1
    )

    (finding,) = report["findings"]
    assert finding["name"].endswith("/gpu2")
    assert finding["evidence"][-3:] == [
        "during these trials, gpu2 was slowed for heat 100% of the time; sound GPUs, 0%",
        "during these trials, gpu2 was hot, at 91.0 C; sound GPUs, 65.0 C",
        "during these trials, gpu2 ran at 1200 MHz; sound GPUs, at 1980",
    ]
    clock = series_of(report["trial_log"][-1])["gpu2", "gpu_clock"]
    assert (clock["unit"], clock["step"], clock["values"][-1]) == ("MHz", 0.5, 1200)
    assert muster.json("report", exits=1) == report
    assert "gpu2 was hot" in muster.run("report").stdout


def test_a_driver_that_hangs_costs_only_its_series(muster, build, tmp_path):
    gpus = Gpus(build, tmp_path / "scenario", 2)
    muster.environment.update(gpus.environment)
    hang = f"echo 'hang all' >>{gpus.path}; cat /proc/$PPID/task/$PPID/children >{tmp_path}/pids"
    report = muster.json("certify", *gpu_test(muster, f"{hang}; sleep 0.8", [600, 600]))
    assert series_of(report["trial_log"][0]).keys() >= {(None, "cpu_allowed"), (None, "cpu_others")}
    children = (tmp_path / "pids").read_text().split()
    assert len(children) == 2
    assert not any(map(is_alive, children))


def test_a_node_under_a_tighter_quota_is_said_to_be_throttled(build):
    if reason := why_unavailable():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    lab = Lab(f"why{os.getpid()}", 5, 1, False)
    lab.up(build)
    try:
        Faults(lab).slow_cpu("n3", 40)
        result = lab.run(
            "head", "muster", "certify", "--json", "-w", "n[1-5]", "--test", "compute/cpu"
        )
    finally:
        lab.down()

    report = json.loads(result.stdout)
    assert [each["name"] for each in report["findings"]] == ["n3"], report["findings"]
    (finding,) = report["findings"]
    assert any("a cgroup quota throttled it to" in line for line in finding["evidence"]), finding
    for trial in report["trial_log"]:
        share = 0.6 if trial["nodes"] == ["n3"] else 1
        allowed = series_of(trial)[None, "cpu_allowed"]["values"][-1]
        assert allowed == pytest.approx(share * lab.cores_each, abs=0.001)
