"""Help, and what bad input gets."""

import subprocess

import pytest

COMMANDS = ["certify", "diagnose", "simulate", "report", "history", "catalog", "parse"]
COMMANDS += ["run", "relay", "certification", "workloadrun", "cluster"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(muster, command):
    result = muster.run(command, "--help")
    assert result.returncode == 0
    assert f"muster {command}" in result.stdout.split("Example:")[1]
    assert command in muster.run("--help").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("certfy", "unknown command 'certfy'; did you mean 'certify'?"),
        ("certify --suit quick", "unknown option '--suit'; did you mean '--suite'?"),
        ("certify --suite quik", "unknown suite 'quik'; did you mean 'quick'?"),
        ("certify --test compute/cpuu", "did you mean 'compute/cpu'?"),
        ("certify --via slrum", "did you mean 'slurm'?"),
        ("certify --format xml", "unknown format 'xml'; expected text, json, junit or html"),
        ("list", "unknown command 'list'; `muster --help` lists them"),
        ("drain n3", "try `muster quarantine add`"),
        ("--json certify", "the command comes before '--json'"),
        ("certify -N 4", "unknown option '-N'; `muster certify --help` lists them"),
        ("quarantine add -z", "`muster quarantine add --help` lists them"),
        ("certify --nodelist n1", "did you mean '--nodes'?"),
        ("certify --config health.conf", "did you mean '--health-config'?"),
        ("export", "as in: muster export elasticsearch"),
        ("cluster", "give an action, as in: muster cluster info"),
        ("certify --nodes 4", "'4' is a count"),
        ("certify --test quick", "'quick' is a suite"),
        ("certify --suite compute/cpu", "'compute/cpu' is a test"),
        ("certify --test compute/cpu,storage/disk", "name one at a time"),
        ("certify --test linpack", "`muster catalog list` lists them"),
        ("certify --html-file missing/report.html", "cannot write missing/report.html"),
        ("certify --junit-file .", "it is a directory"),
        ("serve --check", "name the file with --config"),
        ("diagnose -w n[1-4] srun -N2 job", "put '--' before the command, here 'srun'"),
        ("certify -w n[1-4", "bad host list 'n[1-4': a '[' is not closed"),
        ("certify -w n[1-2] -x n[1-9]", "--exclude leaves no node"),
        ("certify -w ,", "names no node"),
        ("certify -w ^missing", "cannot read missing"),
        ("certify -w", "--nodes needs a value"),
        ("certify --timeout soon", "--timeout: 'soon' is not a duration"),
        ("certify --partition gpu", "need --via slurm"),
        ("certify --via ssh", "name some with -w"),
        ("certify --threshold compute/cpu:thruput>=1", "did you mean 'throughput'?"),
        ("certify --threshold compute/cpu:throughput", "expected TEST:METRIC>=NUMBER"),
        ("certify --ports 5", "--ports: expected a range"),
        ("certify --node-binary missing", "cannot read missing"),
        ("certify --resume 1234", "there is no run '1234'"),
        ("certify --resume 1234 -w n1", "leave out '-w'"),
        ("certify n1", "unexpected argument 'n1'; name nodes as -w"),
        ("diagnose -w n[1-4]", "give the command after '--'"),
        ("diagnose -- true", "name the nodes"),
        ("diagnose -w n[1-4] -- no-such-program", "cannot run 'no-such-program'"),
        ("diagnose -w n[1-4] --metric rate -- true", "captures nothing"),
        ("diagnose -w n[1-4] --metric ( -- true", "bad pattern"),
        ("diagnose -w n[1-4] --group-size 0 -- true", "at least 1"),
        ("simulate --fault slwo", "did you mean 'slow'?"),
        ("simulate --size 4 --fault dead:5", "too few nodes for that many faults; raise --size"),
        ("report", "there is no run yet"),
        ("catalog show burnin", "did you mean 'burn-in'?"),
        ("parse topolgy -", "did you mean 'topology'?"),
    ],
)
def test_bad_usage_names_its_cause(muster, line, message):
    assert message in muster.error(*line.split())
    assert muster.json("history")["runs"] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("test: a/b\ncomand: [x]\n", "site.yaml:2: unknown key 'comand'; did you mean 'command'?"),
        ("tset: a/b\n", "site.yaml:1: unknown key 'tset'"),
        ("test: a/b\ncommand: x y\n", "site.yaml:2: command: expected a list"),
        ("test: a/b\n", "site.yaml:1: the test a/b is new, and has no 'command'"),
        ("test: compute/cpu\nmetrics:\n  throughput:\n    better: more\n", "site.yaml:4: better:"),
        ("test: compute/cpu\nmetrics:\n  throughput: {tolerance: 5}\n", "not a share such as 5%"),
        ("test: compute/cpu\ntimeout: 1\ntimeout: 2\n", "site.yaml:3: the key 'timeout' is given"),
        ("suite: s\ntests: [compute/cpus]\n", "site.yaml:2: unknown test 'compute/cpus'; did you"),
        ("test: [\n", "site.yaml:2:"),
    ],
)
def test_bad_catalog_file_names_the_line(muster, text, message):
    muster.write("site.yaml", text)
    assert message in muster.error("certify", "--catalog", "site.yaml")


def test_a_missing_scheduler_is_named(muster):
    muster.environment["PATH"] = str(muster.directory)
    assert "cannot run scontrol" in muster.error("certify", "--via", "slurm")


@pytest.mark.parametrize(
    ("foreign", "ours"),
    [
        ("--web.listen-address=:9100", "--listen"),
        ("--no-collector.edac", "--collectors"),
        ("--collector.textfile.directory", "--textfile-directory"),
        ("--collector.filesystem.mount-points-exclude", "--exclude-mount"),
        ("--collector.netdev.device-exclude", "--exclude-device"),
        ("--collector.vmstat.fields", "--vmstat-field"),
    ],
)
def test_a_flag_of_node_exporter_leads_to_the_agents(build, foreign, ours):
    argv = [build / "muster-node", "agent", foreign]
    result = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert f"did you mean '{ours}'?" in result.stderr


def test_a_diagnosis_has_no_hardware_to_check_again(muster):
    muster.json("diagnose", "-w", "n[1-2]", "--", "true", "{nodes}")
    assert "name a run of `muster certify`" in muster.error("certificate", "--check")
