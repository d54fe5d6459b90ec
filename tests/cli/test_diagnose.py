"""diagnose, with shell scripts as the user's command."""

import subprocess
from xml.etree import ElementTree

import pytest
from helpers import findings


def diagnose(muster, nodes, script, *options, exits):
    """In the script, `has NAME` says whether that node is in the group."""
    prelude = 'has() { case ",$MUSTER_NODES," in *,$1,*) ;; *) false;; esac; }; '
    command = ["sh", "-c", prelude + script, "sh", "{nodes}", "{count}"]
    return muster.json(
        "diagnose", "-w", nodes, "--seed", "1", *options, "--", *command, exits=exits
    )


@pytest.fixture
def topology(muster):
    lines = [f"SwitchName=s{leaf} Nodes={leaf}[1-8]\n" for leaf in "abcd"]
    return ["--topology", muster.write("topology.conf", "".join(lines))]


def test_the_command_is_told_its_group(muster):
    script = 'echo "$MUSTER_ROUND $MUSTER_NODES $1 $2" >> calls'
    report = diagnose(muster, "n[1-6]", script, "--group-size", "3", exits=0)
    calls = [line.split() for line in (muster.directory / "calls").read_text().splitlines()]
    assert [(call[0], call[3]) for call in calls] == [("1", "3")] * 2 + [("2", "3")] * 2 + [
        ("3", "6")
    ]
    assert all(call[1] == call[2] for call in calls)
    assert report["tests"][0]["coverage"]["intermittent_miss_chance"] == 0.25


def test_a_dry_run_prints_the_command_and_runs_nothing(muster):
    line = ["diagnose", "-w", "n[1-2]", "--dry-run"]
    command = ["--", "touch", "{nodes}", "{count}"]
    assert "  round 1: n[1-2]\n    touch n1,n2 2\n" in muster.run(*line, *command).stdout
    (shown,) = muster.json(*line, *command)["tests"][0]["trials"][0]["commands"]
    assert shown["argv"] == ["touch", "n1,n2", "2"]
    assert not (muster.directory / "2").exists()


def test_a_command_that_is_not_told_its_group_is_no_quiet_pass(muster):
    launcher = muster.directory / "mpirun"
    launcher.symlink_to("/bin/true")
    line = ["diagnose", "-w", "n[1-4]", "--"]
    assert "give it {nodes}" in muster.error(*line, str(launcher), "-n", "{count}", "job")
    assert "the command has no {nodes}" in muster.run(*line, "true", "{node}").stderr
    assert "use: -- sh -c" in muster.error(*line, "echo {nodes} | cat")


def test_it_says_which_way_is_better_and_when_noise_blinds_it(muster):
    uneven = "echo took $((100 + $(echo $0$MUSTER_ROUND | cksum | cut -d' ' -f1) % 100))"
    line = ["diagnose", "-w", "n[1-6]", "--seed", "1", "--metric", r"took (\d+)"]
    result = muster.run(*line, "--", "sh", "-c", uneven, "{nodes}")
    assert "add --lower-is-better" in result.stderr and "was so uneven" in result.stdout

    result = muster.run(*line, "--lower-is-better", "--", "echo", "took 5", "{nodes}")
    assert "--lower-is-better" not in result.stderr and "uneven" not in result.stdout


def test_what_a_pass_leaves_open_is_stored_with_it(muster):
    muster.json("diagnose", "-w", "n[1-4]", "--quiet", "--", "true", "{hosts}")
    notes = "\n".join(muster.json("report")["tests"][0]["coverage"]["notes"])
    assert notes.count("only failures were judged") == notes.count("has no {nodes}") == 1

    report = diagnose(muster, "n[1-4]", "echo 5", "--metric", "(.+)", exits=0)
    assert report["tests"][0]["coverage"]["notes"] == [
        "no topology is known, so no uplink could be named"
    ]


@pytest.mark.parametrize(
    ("printed", "pattern", "figure"),
    [
        ("real 1m59.5s", r"real (\S+)", 119.5),
        ("Total wall time: 0:01:59", r"time: (\S+)", 119),
        ("took 250ms.", r"took (\S+)", 0.25),
        ("took 1,9", r"took ([0-9.,]+)", 1.9),
        ("took 1,9", r"took (\d+),", 1),
        ("n1,20,30", r"n1,(\d+)", 20),
    ],
)
def test_figures_as_programs_print_them(muster, printed, pattern, figure):
    report = diagnose(muster, "n[1-2]", f"echo '{printed}'", "--metric", pattern, exits=0)
    assert {each["value"] for each in report["measurements"]} == {figure}


@pytest.mark.parametrize(
    ("printed", "pattern", "cause"),
    [
        ("took 1,9", r"took ([0-9.]+)", "it captures '1', and a comma and more digits follow"),
        ("took 1:30", r"took (\S+)", "'1:30' is not a number"),
        ("took 1m1,900s", r"took (\S+)", "is not a number"),
    ],
)
def test_a_capture_that_is_no_figure_is_named(muster, printed, pattern, cause):
    report = diagnose(muster, "n[1-2]", f"echo '{printed}'", "--metric", pattern, exits=3)
    assert report["measurements"] == []
    assert cause in report["trial_log"][0]["message"]


def test_no_shell_touches_the_arguments(muster):
    muster.json("diagnose", "-w", "n[1-2]", "--", "touch", "$(id); *")
    assert (muster.directory / "$(id); *").exists()


def test_a_dead_node_with_its_evidence_and_a_way_to_reproduce(muster):
    report = diagnose(muster, "n[1-15]", "! has n7 || { echo link down >&2; exit 1; }", exits=1)
    assert findings(report) == [("faulty", "node", "n7")]
    finding = report["findings"][0]
    assert finding["confidence"] >= 0.999
    assert "different partners: link down (exit 1)" in finding["reason"]
    assert all("7" in line for line in finding["evidence"])
    again = subprocess.run(
        ["sh", "-c", finding["reproduce"]], capture_output=True, text=True, check=False
    )
    assert (again.returncode, again.stderr) == (1, "link down\n")

    junit = ElementTree.fromstring(muster.run("report", "--format", "junit").stdout)
    assert [case.get("name") for case in junit.findall(".//testcase[failure]")] == ["n7"]
    assert junit.find("testsuite").get("tests") == "15"


@pytest.mark.parametrize(("slow", "options"), [(85, []), (120, ["--lower-is-better"])])
def test_a_slow_node(muster, slow, options):
    script = f"if has n3; then echo took {slow}; else echo took 100; fi"
    report = diagnose(muster, "n[1-16]", script, "--metric", r"took (\d+)", *options, exits=1)
    assert findings(report) == [("faulty", "node", "n3")]
    assert "like pairs reach 100" in report["findings"][0]["reason"]


def test_a_steady_gap_within_the_tolerance_is_no_fault(muster):
    script = "if has n3; then echo rate 95.5; else echo rate 100; fi"
    diagnose(muster, "n[1-16]", script, "--metric", r"rate (\S+)", "--sweeps", "8", exits=0)


def test_a_hung_node(muster):
    report = diagnose(muster, "n[1-8]", "! has n2 || sleep 600", "--trial-timeout", "1s", exits=1)
    assert findings(report) == [("faulty", "node", "n2")]
    assert "timed out" in report["findings"][0]["reason"]


def test_a_trial_far_behind_its_peers_is_cut_off(muster):
    script = '[ "$MUSTER_ROUND" != 1 ] || ! has n2 || sleep 600'
    report = diagnose(muster, "n[1-16]", script, exits=0)
    late = [trial["message"] for trial in report["trial_log"] if trial["outcome"] != "passed"]
    assert late == ["cut off, having run far longer than its peers"]


SLOW_UPLINK = """case $1 in b*,b*) echo rate 100;; *b*) echo rate 50;;
    a?,a?|c?,c?|d?,d?) echo rate 100;; *) echo rate 80;; esac"""
LEAVES = "a[1-8],b[1-8],c[1-8],d[1-8]"


def test_a_slow_uplink_is_not_charged_to_its_nodes(muster, topology):
    report = diagnose(muster, LEAVES, SLOW_UPLINK, "--metric", r"rate (\d+)", *topology, exits=1)
    assert findings(report) == [("faulty", "uplink", "sb")]
    affected = [node["name"] for node in report["nodes"] if node["status"] != "pass"]
    assert affected == [f"b{number}" for number in range(1, 9)]
    assert report["tests"][0]["coverage"]["uplinks_exercised"] == ["sa", "sb", "sc", "sd"]


def test_nor_without_a_topology(muster):
    report = diagnose(muster, LEAVES, SLOW_UPLINK, "--metric", r"rate (\d+)", exits=3)
    assert "--topology" in " ".join(finding["reason"] for finding in report["findings"])


def test_two_nodes_that_fail_only_together(muster, topology):
    report = diagnose(muster, LEAVES, "! { has a3 && has d6; }", *topology, exits=1)
    assert findings(report) == [("faulty", "combination", "a3,d6")]


def test_a_node_that_fails_only_in_large_groups(muster):
    report = diagnose(muster, "n[1-64]", '[ "$2" -lt 16 ] || ! has n41', exits=1)
    assert findings(report) == [("faulty", "node", "n41")]
    assert report["findings"][0]["fault"] == "at-scale"


def test_an_intermittent_node(muster):
    script = "! has n5 || [ $((MUSTER_ROUND % 2)) = 0 ]"
    report = diagnose(muster, "n[1-32]", script, exits=1)
    assert findings(report) == [("faulty", "node", "n5")]
    assert report["findings"][0]["fault"] == "intermittent"


def test_a_command_that_fails_everywhere(muster):
    report = diagnose(muster, "n[1-64]", "echo no licence >&2; exit 1", exits=3)
    assert (findings(report), report["rounds"]) == ([("suspect", "fleet", "command")], 2)
    assert "no licence" in report["findings"][0]["reason"]


def test_large_groups_that_fail_whatever_their_nodes(muster):
    report = diagnose(muster, "n[1-64]", '[ "$2" -lt 16 ]', exits=3)
    assert findings(report) == [("suspect", "fleet", "command")]


@pytest.mark.parametrize(
    ("nodes", "script", "exits", "expected"),
    [
        ("n1", "true", 3, []),
        ("n[1-2]", "true", 0, []),
        ("n[1-2]", "! has n1", 3, [("suspect", "fleet", "command")]),
        ("n[1-3]", "true", 0, []),
        ("n[1-3]", "! has n2", 1, [("faulty", "node", "n2")]),
        ("n[1-7]", "! has n7", 1, [("faulty", "node", "n7")]),
        ("n[1-9]", "case $1 in *[1-6]*) false;; esac", 3, [("suspect", "fleet", "command")]),
    ],
)
def test_small_odd_and_mostly_bad_fleets(muster, nodes, script, exits, expected):
    assert findings(diagnose(muster, nodes, script, exits=exits)) == expected


RATE = ["--metric", r"rate (\S+)"]


def half_speed_with(nodes):
    return (
        f"for node in {' '.join(nodes)}; do has $node && echo rate 50 && exit; done; echo rate 100"
    )


@pytest.mark.parametrize("seed", ["1", "2", "3"])
@pytest.mark.parametrize(("size", "step", "group"), [(32, 3, "2"), (12, 3, "2"), (24, 6, "4")])
def test_slow_nodes_in_most_groups_do_not_become_the_norm(muster, size, step, group, seed):
    slow = [f"n{number}" for number in range(1, size + 1, step)]
    options = [*RATE, "--group-size", group, "--seed", seed]
    report = diagnose(muster, f"n[1-{size}]", half_speed_with(slow), *options, exits=1)
    assert findings(report) == [("faulty", "node", name) for name in slow]


def test_a_slow_node_that_is_in_four_groups_of_five(muster):
    report = diagnose(
        muster, "n[1-5]", half_speed_with(["n3"]), *RATE, "--group-size", "4", exits=1
    )
    assert findings(report) == [("faulty", "node", "n3")]


def test_one_of_three_uplinks(muster, topology):
    report = diagnose(muster, "a[1-4],b[1-4],c[1-4]", SLOW_UPLINK, *RATE, *topology, exits=1)
    assert findings(report) == [("faulty", "uplink", "sb")]


def test_a_command_that_can_run_alone_still_crosses_the_uplinks(muster, topology):
    script = '[ "$2" = 1 ] && echo rate 7 && exit; ' + SLOW_UPLINK
    report = diagnose(muster, LEAVES, script, *RATE, *topology, "--group-size", "1", exits=1)
    assert findings(report) == [("faulty", "uplink", "sb")]


@pytest.mark.parametrize("later", ["exit 1", "echo rate 10"])
def test_an_outage_that_starts_mid_run_blames_no_node(muster, later):
    script = f"if [ $MUSTER_ROUND -ge 3 ]; then {later}; else echo rate 100; fi"
    report = diagnose(muster, "n[1-16]", script, *RATE, "--sweeps", "3", exits=3)
    assert findings(report) == [("suspect", "fleet", "command")]
    assert report["rounds"] < 10


def test_a_figure_of_zero_is_no_pass(muster):
    report = diagnose(muster, "n[1-8]", "echo rate 0", *RATE, exits=3)
    assert "above 0" in report["findings"][0]["reason"]


def test_json_in_the_users_output_is_only_output(muster):
    diagnose(muster, "n[1-4]", """echo '{"wrong": "0"}'""", exits=0)


def test_too_few_rounds_is_no_pass(muster):
    report = diagnose(muster, "n[1-8]", "true", "--max-rounds", "2", exits=3)
    assert "all together" in report["untested"][0]["reason"]


def test_jobs_bounds_the_trials_at_once(muster):
    script = "mkdir running && sleep 0.02 && rmdir running"
    report = diagnose(muster, "n[1-8]", script, "--jobs", "1", exits=0)
    assert {trial["outcome"] for trial in report["trial_log"]} == {"passed"}


def test_a_thousand_nodes_fit_a_screen(muster):
    report = diagnose(muster, "n[0001-1000]", "case $1 in *37,*|*37) false;; esac", exits=1)
    assert len(report["findings"]) == 10
    text = muster.run("report").stdout
    assert len(text.splitlines()) <= 30
    assert "faulty 10 nodes: n[0037,0137," in text
