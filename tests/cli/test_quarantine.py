"""`muster quarantine` on Muster's own list, which needs no cluster."""

import pytest
from helpers import wait_until


def act(muster, action, *arguments, exits=0):
    result = muster.run("quarantine", action, *arguments)
    assert result.returncode == exits, result.stdout + result.stderr
    return result.stdout


def listed(muster, *arguments):
    quarantines = muster.json("quarantine", *arguments)["quarantines"]
    return [(each["node"], each["state"]) for each in quarantines]


def test_listing_an_empty_store_creates_nothing(muster):
    assert act(muster, "list") == "No node is in quarantine.\n"
    assert not muster.state.exists()


def test_the_budget_holds_until_a_node_is_acknowledged_or_it_is_forced(muster):
    said = act(muster, "add", "n[1-4]", "--reason", "fan", exits=1)
    assert "n1 taken out of service" in said
    assert "n[2-4] left in service, beyond the budget" in said
    faster = ["--reason", "fan", "--max-hourly", "100%"]
    act(muster, "ack", "n1", "--dry-run")
    act(muster, "add", "n2", *faster, exits=1)
    act(muster, "ack", "n1")
    assert "drained in an hour" in act(muster, "add", "n2", "--reason", "fan", exits=1)
    act(muster, "add", "n2", *faster)
    act(muster, "add", "n[3-4]", "--reason", "fan", "--force")
    assert listed(muster) == [(f"n{number}", "held") for number in range(1, 5)]
    assert muster.json("quarantine")["budget"]["fleet"] == {"used": 1, "limit": 1}


def test_a_list_that_stops_no_job_says_so(muster):
    forced = ["--reason", "fan", "--force"]
    assert "No scheduler was told" in act(muster, "add", "n1", *forced)
    assert "No scheduler" not in act(muster, "add", "n2", *forced, "--take-out-command", "true")


def test_a_dry_run_is_recorded_once_and_runs_no_command(muster):
    for _ in range(2):
        act(muster, "add", "n1", "--reason", "fan", "--dry-run", "--take-out-command", "touch ran")
    assert (listed(muster), listed(muster, "--all")) == ([], [("n1", "dry-run")])
    assert not (muster.directory / "ran").exists()


def test_a_forced_release_says_who_and_why(muster):
    muster.environment["SUDO_USER"] = "ada"
    act(muster, "add", "n1", "--reason", "fan")
    act(muster, "release", "n1", "--force", "--reason", "the fan was replaced", "--dry-run")
    assert listed(muster) == [("n1", "held")]
    act(muster, "release", "n1", "--force", "--reason", "the fan was replaced")
    forced = next(line for line in act(muster, "list", "--all").splitlines() if "forced" in line)
    assert "ada as " in forced
    assert "the fan was replaced" in forced


def test_a_check_is_retested_after_a_load_and_a_benchmark_only_beside_peers(muster):
    act(muster, "add", "n1", "--reason", "mce", "--test", "health/node")
    assert "retested: compute/cpu, memory/bandwidth," in act(muster, "release", "n1", "--dry-run")
    said = act(muster, "release", "n1", "--dry-run", "--test", "compute/cpu", exits=1)
    assert "needs 2 like nodes" in said
    said = act(muster, "release", "n1", "--dry-run", "--test", "compute/cpu", "--peers", "n[2-9]")
    assert said == "n1 would be retested: compute/cpu beside n[2-4]\n"
    assert "none.conf" in muster.error(
        "quarantine", "release", "n1", "--health-config", "none.conf"
    )


def test_the_words_of_a_reason_are_enough_to_ask_for_peers(muster):
    """As when the run is in another store."""
    fault = "unlike-peers: gpu/count: 7 GPUs, where 15 of 16 like nodes have 8"
    act(muster, "add", "n1", "--reason", fault, "--test", "health/node")
    assert "needs 3 like nodes" in act(muster, "release", "n1", "--dry-run", exits=1)


def test_a_reason_stays_text(muster):
    reason = "$(touch ran) `touch ran`; \x1b[31m\n'é\""
    act(muster, "add", "n1", "--reason", reason, "--take-out-command", "echo $MUSTER_REASON > got")
    assert "$(touch ran)" in (muster.directory / "got").read_text()
    assert not (muster.directory / "ran").exists()
    assert "\x1b" not in act(muster, "list", "--all")


def test_a_site_command_that_fails_leaves_no_lie(muster):
    failing = "echo 'no such pool' >&2; exit 1"
    said = act(muster, "add", "n1", "--reason", "fan", "--take-out-command", failing, exits=2)
    assert "no such pool" in said
    assert listed(muster, "--all") == [("n1", "abandoned")]

    act(muster, "add", "n2", "--reason", "fan", "--put-back-command", "test -e fixed")
    act(muster, "release", "n2", "--force", "--reason", "now", exits=2)
    assert listed(muster) == [("n2", "releasing")]
    muster.write("fixed", "")
    assert listed(muster) == []


def test_a_site_command_that_was_cut_off_is_run_again(muster):
    command = "echo out >> log; test -e again || { touch started; sleep 600; }"
    adding = muster.start("quarantine", "add", "n1", "--reason", "x", "--take-out-command", command)
    wait_until((muster.directory / "started").exists)
    adding.kill()
    adding.communicate()
    muster.write("again", "")
    assert listed(muster) == [("n1", "held")]
    assert (muster.directory / "log").read_text() == "out\nout\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("quarantine relaese n1", "did you mean 'release'?"),
        ("quarantine --via ssh release n1", "the action comes first"),
        ("quarantine add n1", "--reason"),
        ("quarantine add --reason x", "name the nodes"),
        ("quarantine add n1 --reason x --test compute/cpo", "did you mean 'compute/cpu'?"),
        ("quarantine add n1 --reason x --max-held 0", "--dry-run"),
        ("quarantine add n1 --reason x --via slurm --take-out-command true", "no scheduler"),
        ("quarantine add n1 --run 1", "--run gives the nodes"),
        ("quarantine release n1", "--via"),
        ("quarantine release n1 --force", "--reason"),
        ("quarantine ack --incident 7", "no incident 7"),
        ("certify --max-held 5%", "for --quarantine"),
    ],
)
def test_slips(muster, line, message):
    assert message in muster.error(*line.split())


@pytest.mark.parametrize("action", ["list", "add", "release", "ack"])
def test_each_action_has_help_with_an_example(muster, action):
    assert act(muster, action, "--help").count(f"muster quarantine {action}") >= 2
