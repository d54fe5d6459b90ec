"""The manual's links lead somewhere, its commands run, and its example files load.

A command is run as it is shown, and must exit with 0, unless a table below says otherwise.
"""

import json
import re
import shlex
import shutil
import textwrap
import threading
from http.server import ThreadingHTTPServer

import pytest
from example_site import CONNECTION, AnyServer, Site
from manual import PAGES, PROJECT, anchors_of, blocks_of, commands_of, prose_of

# Why a command cannot run here. Our own are still parsed, and a script must exist.
NOT_RUN = {
    r"scripts/|\.ci/|bench/": "it builds, tests or measures the project",
    r"^sudo (apt|dnf) |cmake --install|install\.sh|^fpath": "it installs: see tests/packages",
    r"^kubectl (?!logs)|^docker |^ssh |^nvidia-smi ": "another program needs its server or GPU",
    r">/dev/kmsg": "it writes to this machine's kernel log",
    r"muster controller|release .*kubernetes": "it needs Kubernetes: see tests/kubernetes",
    r"--via (sge|pbs)": "it needs that scheduler: see tests/lab",
    r"-c 'time ": "it judges times, and the stand-ins take next to none",
    r"muster-node (session|load)": "only muster starts it",
    r"muster-node bench": "it loads the machine or needs a GPU, and has no dry run",
    r"ack --incident": "it needs an open incident",
    r"^muster (diagnose|parse( \w+)?|provision( apply)?|quarantine|relay( --drain)?|setup)$"
    r"|^muster(-node agent| import)$": "a sentence names it without its arguments",
}
# What would load the machine or needs a cluster, and how to rehearse it.
DRY_RUNS = {
    r"muster (certify|run) (?!--catalog)(.* )?(-f|-w|--test|--suite|--reframe)\b": "--dry-run",
    r"muster (certify .*kubernetes|certification run|workloadrun run)": "--dry-run",
    r"muster (provision (apply|destroy)|setup (init|reset))": "--dry-run",
    r"muster quarantine release (?!.*--force)": "--dry-run",
    r"muster relay": "--dry-run putval",
    r"muster serve --config": "--check",
}
# Options that keep a command short, and away from this machine's own state.
ADDED = {
    r"muster-node check": "--root $TMPDIR/machine --state checks",
    r"muster-node agent": "--root $TMPDIR/machine --health-state checks",
    r"muster serve(?! --config)": "--listen 127.0.0.1:0",
    r"agent --(amqp|influx) \S+": "--push-interval 100ms",
    r"muster simulate": "--runs 2",
}
# What must have happened before.
PREPARATIONS = {
    r"quarantine (?:ack|release) (n\d+)": r"export MUSTER_STATE=$(mktemp -d); rm -f drained.*; "
    r"muster quarantine add \1 --via slurm --reason worn",
    r"--resume": r"FIRST_RUN=$(CONTROLLER=$BASHPID exec muster certify --json "
    r"--test site/interrupting); FIRST_RUN=$(jq -r .run <<<$FIRST_RUN)",
    r"muster provision": r"PATH=$TMPDIR/no-way:$PATH",
}
# What runs until it is stopped, and what shows that it is at work.
DAEMONS = {
    r"muster serve(?! --config)|agent .*--listen": r"http://\S+/",
    r"agent --(amqp|influx)": CONNECTION,
    r"import --watch": r"run-report-2",
}
# Exit statuses other than 0 that are the right answer here.
VERDICTS = {
    r"muster provision": (0, 3),  # no host answers, unless EC2 is yet to make them
    r"muster setup status": (1,),  # nothing is installed
}
PLACEHOLDERS = {
    r"show NAME": "show compute/cpu",
    r"KIND FILE|hosts FILE": "hosts hosts",
    r"topology FILE": "topology topology.conf",
    r"nhc-config FILE": "nhc-config /etc/nhc/nhc.conf",
    r"password-file FILE": "password-file $HOME/key",
    r"catalog FILE": "catalog .config/muster/catalog/shown.yaml",
    r"incident ID": "incident 1",
    r"WORD\.\.\.": "cert",
    r"CMD\.\.\.": "./job",
    r"\[RUN\]|\b(RUN|NAME|7f3a)\b": "$FIRST_RUN",
    r"\b91c2\b": "$SECOND_RUN",
}
PLAN = "muster provision plan -f cluster.yaml"
# A block, by its words: where it is saved, what loads it, and any text that must come before it.
EXAMPLE_FILES = {
    r"^(test|fabric):": (".config/muster/catalog/shown.yaml", "muster catalog list"),
    r"^kind: LogProfile": ("profile.yaml", "muster parse training hosts --profile profile.yaml"),
    r"^cluster:": ("etc/muster/serve.yaml", "muster serve --config /etc/muster/serve.yaml"),
    r"^url:": (
        "shown/muster/elasticsearch.yaml",
        "XDG_CONFIG_HOME=$HOME/shown muster export elasticsearch --dry-run",
    ),
    r"\nhead:|^\[client\]": ("cluster.yaml", PLAN),
    r"^workers:": ("cluster.yaml", PLAN, "head: head\n"),
    r"^monitoring:": ("cluster.yaml", PLAN, "head: head\nworkers: n1\n"),
    r"(?m)^(gpu\.\w+|waive|xid) = ": ("health.conf", "muster parse kmsg - --config health.conf"),
    r"^scrape_configs:": ("prometheus.yml", "promtool check config prometheus.yml"),
    r"^- alert:": ("rules.yml", "promtool check rules rules.yml", "groups:\n- name: a\n  rules:\n"),
}

each_page = pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])


def look_up(table, line, otherwise=None):
    return next((entry for pattern, entry in table.items() if re.search(pattern, line)), otherwise)


@pytest.fixture(scope="module")
def model(build, tmp_path_factory):
    with ThreadingHTTPServer(("127.0.0.1", 0), AnyServer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        home, shared = (tmp_path_factory.mktemp(name) for name in ("home", "shared"))
        site = Site(home, shared, f"127.0.0.1:{server.server_port}")
        first, second = site.furnish(build)
        yield site, {"FIRST_RUN": first[-4:], "SECOND_RUN": second}
        server.shutdown()


@pytest.fixture
def site(model, tmp_path):
    original, runs = model
    site = Site(shutil.copytree(original.home, tmp_path / "home"), original.shared, original.server)
    site.environment |= runs
    yield site
    site.stop_daemon()


@each_page
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors_of(path), f"{target}#{anchor}"


@each_page
def test_no_command_hides_in_an_indented_block(page):
    assert not re.findall(r"(?m)^    (?:sudo )?muster(?:-node)? .*", prose_of(page))


def test_the_readme_leads_to_every_page():
    readme = (PROJECT / "README.md").read_text()
    assert [page.name for page in PAGES if f"{page.name})" not in readme] == ["README.md"]


def filled_in(line):
    for placeholder, value in PLACEHOLDERS.items():
        line = re.sub(placeholder, value, line)
    return line


def check_without_running(site, shown):
    for script in re.findall(r"(?:scripts|\.ci|bench)/[\w.-]+", shown):
        assert (PROJECT / script).is_file(), shown
    if ours := re.search(r"(?:^|sudo |run |-- )(muster(?:-node)? [a-z].*?)(?: -- |$)", shown):
        words = shlex.join(shlex.split(filled_in(ours[1])))
        result = site.run(f"{words} --help")
        assert result.returncode == 0, f"{shown}\n{result.stdout}"


def made_runnable(site, shown):
    line = site.confine_command(filled_in(shown))
    for command, options in ADDED.items():
        line = re.sub(rf"(?:{command})( [^|>]*|$)", rf"\g<0> {options} ", line)
    if rehearsal := look_up(DRY_RUNS, shown):
        # With --quarantine, a dry run spares the nodes a drain, but not the tests.
        line = re.sub(r" --quarantine| --(take-out|put-back)-command '[^']*'", "", line)
        line = f"{line} {rehearsal}"
    for command, preparation in PREPARATIONS.items():
        if match := re.search(command, line):
            line = f"{match.expand(preparation)}; {line}"
    return line


def check_command(site, shown, setting):
    if look_up(NOT_RUN, shown):
        check_without_running(site, shown)
    elif sign_of_life := look_up(DAEMONS, shown):
        site.leave_running(made_runnable(site, shown), sign_of_life)
    else:
        result = site.run(setting + made_runnable(site, shown))
        assert result.returncode in look_up(VERDICTS, shown, (0,)), f"{shown}\n{result.stdout}"


def save_example(site, block):
    """Gives the command that loads it."""
    kind = look_up(EXAMPLE_FILES, block)
    assert kind, f"no reader is known for:\n{block}"
    place, loader, *before = kind
    if block.startswith("-"):
        block = textwrap.indent(block, "  ")
    site.write(place, site.confine_text("".join([*before, block])))
    return loader


@each_page
def test_example_files(page, site):
    for block in blocks_of(page, "json"):
        json.loads(block)
    for block in blocks_of(page, "yaml", "ini"):
        check_command(site, save_example(site, block), "")


@each_page
def test_commands(page, site):
    """Where a page shows two files of a kind, its commands get the first."""
    for block in reversed(blocks_of(page, "yaml", "ini")):
        save_example(site, block)
    setting = ""  # the `cd` and `export` lines so far
    for shown in commands_of(page):
        check_command(site, shown, setting)
        if re.fullmatch(r"cd \S+|export .*", shown):
            setting += f"{shown}; "
