"""However a run ends, nothing is left on the nodes, and it can go on."""

import subprocess

import pytest
from reading import VIAS, leftovers, on, site_test

from cluster.lab import wait_until

# Hangs, deaf to SIGTERM and with a daemon beside it, until the file `go` exists.
HANG = "[ -e go ] && exit; trap '' TERM; setsid sleep 600 & touch started-$MUSTER_NODE; sleep 600"
ROUTES = {"ssh": on("ssh"), "slurm": on("slurm"), "frontend": [*on("slurm"), "--frontend", "n1"]}


@pytest.mark.parametrize(
    ("route", "signal", "state"),
    [
        *((via, "INT", "interrupted") for via in VIAS),
        *((route, "KILL", "killed") for route in ROUTES),
        ("slurm", None, "timed-out"),
    ],
)
def test_nothing_outlives_a_run(lab, muster, route, signal, state):
    for path in [*lab.home.glob("started-*"), *lab.home.glob("go")]:
        path.unlink()
    tests = site_test(lab, "true", name="site/first") + site_test(lab, HANG)
    argv = ["muster", "certify", *ROUTES[route], "--timeout", "10m" if signal else "12s", *tests]
    argv = ["sh", "-c", 'echo $$ > controller; exec "$@"', "sh", *argv]
    with subprocess.Popen(
        lab.command("head", *argv), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ):
        wait_until(lambda: len(list(lab.home.glob("started-*"))) == 8, "the trials")
        if signal:
            lab.run("head", "sh", "-c", f"kill -{signal} $(cat controller)")
    wait_until(lambda: leftovers(lab) == [], "the run's processes and job to end", seconds=30)

    partial = muster("report", exits=3)
    assert (partial["state"], partial["trials"]) == (state, 8)
    (lab.home / "go").touch()
    assert muster("certify", "--resume", partial["run"])["trials"] == 16


def test_two_runs_share_a_store_and_never_a_node(lab, muster):
    argv = [
        "muster",
        "certify",
        "-w",
        "n[1-4]",
        *site_test(lab, "touch held; until [ -e free ]; do sleep 0.2; done", name="site/hold"),
    ]
    with subprocess.Popen(
        lab.command("head", *argv), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as first:
        try:
            wait_until((lab.home / "held").exists, "the first run")
            second = muster("certify", "-w", "n[4-8]", *site_test(lab, "true"), exits=3)
        finally:
            (lab.home / "free").touch()
    assert first.returncode == 0
    assert [(each["nodes"], each["cause"]) for each in second["untested"]] == [(["n4"], "busy")]
