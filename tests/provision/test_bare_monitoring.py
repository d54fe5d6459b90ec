"""Monitoring alone, from an inventory: by init scripts, and then by a stand-in for systemd.

Then the same hosts take Slurm as Enterprise Linux would, as far as stand-ins show. Order matters.
"""

import json
import subprocess

import pytest
from bare_lab import KEY, bare_lab, changes, proofs, write

from cluster.lab import wait_until

LOGIN = (
    f'ansible_ssh_private_key_file="{KEY}" ansible_python_interpreter=/usr/bin/python3'
    " ansible_user=lab"
)
INVENTORY = f"[client]\n10.77.0.11 {LOGIN}\n10.77.0.12 {LOGIN}\n\n[server]\n10.77.0.10 {LOGIN}\n"


@pytest.fixture(scope="module")
def lab(build):
    with bare_lab(build, 2) as lab:
        for host in ("n1", "n2"):
            lab.pretend_systemd(host, "slurmd")
        lab.put("n1", "/etc/muster/agent.env", "MUSTER_INFLUX_TOKEN=the-sites\n")
        lab.put("head", "/root/cluster", INVENTORY)
        yield lab


@pytest.fixture(scope="module")
def first_apply(lab):
    return lab.provision("apply", "--accept-new-host-keys")


def offer_empty_package(lab, name, scratch):
    control = (
        f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: Muster\nDescription: -\n"
    )
    write(scratch / name / "DEBIAN/control", control)
    build = ["dpkg-deb", "--build", scratch / name, lab.directory / "packages"]
    subprocess.run(build, check=True, capture_output=True)
    lab.index_packages()
    lab.shell("head", "apt-get update")


def test_the_agents_points_are_in_influxdb(lab, first_apply):
    assert proofs(first_apply, "pass") == {"monitoring": sorted(lab.addresses.values())}
    query = "q=SELECT last(memory) FROM host_metrics GROUP BY host"
    answer = lab.shell(
        "head", f"curl -sG localhost:8086/query?db=collectd_db --data-urlencode '{query}'"
    )
    series = json.loads(answer)["results"][0]["series"]
    assert {each["tags"]["host"] for each in series} == {"bare-head", "bare-n1", "bare-n2"}
    assert all(each["values"][0][1] > 0 for each in series)
    assert "no Grafana or Chronograf" in " ".join(first_apply["notes"])


def test_it_takes_no_names_keys_share_or_slurm(lab, first_apply):
    steps = {change["step"] for change in first_apply["changes"] if "10.77.0.11" in change["hosts"]}
    assert steps == {"programs", "monitoring"}
    assert "muster" not in lab.read("n1", "/etc/hosts")


def test_only_the_broker_is_open_and_its_passwords_stay_private(lab, first_apply):
    listeners = {each for each in lab.listeners("head") if not each.endswith(":22")}
    assert {each for each in listeners if not each.startswith(("127.0.0.1:", "[::1]:"))} == {
        "10.77.0.10:5672"
    }
    users = lab.shell("head", "rabbitmqctl -q --no-table-headers list_users")
    assert sorted(line.split()[0] for line in users.splitlines()) == [
        "muster-agent",
        "muster-relay",
    ]

    password = lab.read("n1", "/etc/muster/agent.env").split("PASSWORD=")[1].split()[0]
    assert password not in first_apply["said"]
    assert lab.read("n1", "/etc/muster/agent.env").startswith("MUSTER_INFLUX_TOKEN=the-sites\n")
    assert lab.shell("n1", "stat -c '%a %U' /etc/muster/agent.env") == "400 root\n"
    for host in ("head", "n1"):
        assert password not in lab.shell(host, "ps -eww -o args; cat /var/log/{sudo,muster-*}.log")


def test_the_broker_is_still_seen_to_run_after_the_apply(lab, first_apply):
    """It is lost, and so restarted, if its port mapper ends with the apply that started it."""
    assert lab.provision("plan")["changes"] == []


@pytest.fixture(scope="module")
def under_systemd(lab, first_apply):
    """The real units start all but RabbitMQ, which is slow to start, and so runs on."""
    lab.shell("head", "for name in muster-agent muster-relay influxdb; do service $name stop; done")
    lab.pretend_systemd("head", "rabbitmq-server", "grafana-server")
    return lab.provision("apply")


def test_the_units_are_valid_and_were_enabled(lab, under_systemd):
    assert "127.0.0.1:8086" in lab.listeners("head")
    assert "ListenStream=\nListenStream=127.0.0.1:4369\n" in lab.shell(
        "head", "cat /etc/systemd/system/epmd.socket.d/*"
    )
    units = "/etc/systemd/system/muster-{agent,relay}.service epmd.socket"
    assert "muster" not in lab.shell("head", f"systemd-analyze verify {units} 2>&1")
    commands = lab.read("head", "/run/units/commands").splitlines()
    services = ["influxdb", "rabbitmq-server", "muster-relay", "muster-agent"]
    assert [line.split()[1] for line in commands if line.startswith("restart")] == services
    assert [line.split()[2] for line in commands if line.startswith("-q enable")] == services


def test_a_second_apply_mends_only_what_has_drifted(lab, under_systemd):
    lab.shell("head", "rm /run/units/influxdb.enabled")
    lab.shell("n1", "chmod 644 /etc/muster/agent.env")
    lab.shell("n2", "kill $(cat /run/units/muster-agent.pid); rm /run/units/muster-agent.pid")
    report = lab.provision("apply", "--no-proof")
    assert sorted((change["hosts"], change["summary"]) for change in report["changes"]) == [
        (["10.77.0.10"], "enable and (re)start influxdb"),
        (["10.77.0.11"], "give /etc/muster/agent.env the mode 400 and the owner root:root"),
        (["10.77.0.12"], "enable and (re)start muster-agent"),
    ]
    assert lab.read("head", "/run/units/commands").count("restart influxdb") == 1


def test_a_dashboard_is_set_up_once_a_repository_has_one(lab, under_systemd, tmp_path):
    offer_empty_package(lab, "chronograf", tmp_path)
    planned = changes(lab.provision("plan"), "planned")
    assert "+HOST=127.0.0.1\n" in planned["edit /etc/default/chronograf"]["diff"]

    offer_empty_package(lab, "grafana", tmp_path)
    lab.shell("head", "useradd --system grafana")
    assert "install grafana" in changes(lab.provision("apply", "--no-proof"), "made")
    assert "http_addr = 127.0.0.1\n" in lab.read("head", "/etc/grafana/grafana.ini")
    source = lab.read("head", "/etc/grafana/provisioning/datasources/muster.yaml")
    assert "url: http://127.0.0.1:8086\n" in source


def test_the_sites_servers_stay_open_and_running_but_one_that_muster_installed_is_closed(
    lab, under_systemd
):
    lab.put("head", "/etc/default/influxdb", "")
    lab.shell("head", "/usr/local/sbin/systemctl restart influxdb")
    lab.shell("head", "sed -i '/ muster/d' /etc/rabbitmq/rabbitmq{,-env}.conf")
    # As if its package had started it, and the apply had then been killed.
    lab.put("head", "/etc/grafana/grafana.ini", "")
    lab.shell("head", "cd /srv; setsid python3 -m http.server 3000 &>/run/log &")
    wait_until(lambda: {"*:8086", "0.0.0.0:3000"} <= lab.listeners("head"), "the servers")

    report = lab.provision("apply", "--no-proof")
    assert set(changes(report, "made")) == {
        "add Muster's users to the site's RabbitMQ",
        "edit /etc/grafana/grafana.ini",
    }
    assert "InfluxDB on bare-head was already open" in " ".join(report["notes"])


def test_a_change_of_stack_shows_no_old_password(lab, under_systemd):
    hosts = "server: 10.77.0.10, clients: 10.77.0.11"
    cluster = f"ssh: {{user: lab, key: {KEY}}}\nmonitoring: {{stack: prometheus, {hosts}}}\n"
    lab.put("head", "/root/cluster", cluster)
    report = lab.provision("plan")
    assert "write /etc/muster/agent.env (a secret)" in changes(report, "planned", "10.77.0.11")
    assert "PASSWORD" not in report["said"]


EXAMPLE_CONF = """\
ClusterName=example
SlurmctldHost=localhost
KillWait=77
Include site.conf
NodeName=localhost CPUs=1
PartitionName=debug Nodes=localhost Default=YES
"""


@pytest.fixture(scope="module")
def with_slurm(lab, under_systemd):
    """The real slurmctld takes the files. slurmd would use this machine's control groups."""
    for host in lab.hosts:
        lab.stand_in(host, "dnf", "rpm", "crb")
    lab.put("n1", "/run/rpms", "openmpi\n")
    lab.stand_in("n1", "firewall-cmd")
    lab.shell("n1", "mknod /dev/nvidia0 c 1 3; mknod /dev/nvidia1 c 1 3")
    lab.put("head", "/etc/slurm/slurm.conf", EXAMPLE_CONF)
    for host in lab.hosts:
        lab.put(host, "/etc/slurm/site.conf", "SlurmdLogFile=/var/log/theirs # ours\n")
    cluster = f"""
ssh: {{user: lab, key: {KEY}}}
head: {{head: 10.77.0.10}}
workers:
  n1: {{address: 10.77.0.11, switch: left}}
  n2: {{address: 10.77.0.12, switch: right}}
share: none
slurm: {{settings: {{ReturnToService: 1}}}}
"""
    lab.put("head", "/root/cluster", cluster)
    lab.provision("apply", "--no-proof", "--accept-new-host-keys")


def test_slurm_with_dnf_gpus_switches_and_control_groups(lab, with_slurm):
    commands = lab.read("n1", "/run/dnf-commands")
    assert commands.index("install epel-release") < commands.index("crb enable")
    assert "install munge slurm slurm-slurmd openmpi-devel\n" in commands
    assert lab.read("n1", "/run/trusted-after-boot").split() == list(lab.addresses.values())
    assert "Name=gpu File=/dev/nvidia1\n" in lab.read("n1", "/etc/slurm/gres.conf")
    assert "ConstrainDevices=yes\n" in lab.read("n1", "/etc/slurm/cgroup.conf")
    assert lab.read("n2", "/etc/slurm/slurm.conf") == lab.read("head", "/etc/slurm/slurm.conf")

    shown = " ".join(lab.shell("head", "scontrol show config; scontrol show topology").split())
    for setting in ("KillWait = 77", "ReturnToService = 1", "ProctrackType = proctrack/cgroup"):
        assert setting in shown
    assert "SlurmdLogFile = /var/log/theirs" in shown
    assert "Switches=left,right" in shown
    assert lab.shell("head", "sinfo -hN -o '%N %P %G'") == "n1 batch* gpu:2\nn2 batch* (null)\n"
    assert lab.provision("plan")["changes"] == []


def test_a_workers_own_lines_are_kept_and_the_heads_are_passed_on(lab, with_slurm):
    conf = "/etc/slurm/slurm.conf"
    lab.shell("head", f"sed -i s/KillWait=77/KillWait=88/ {conf}")
    lab.shell("n1", f"echo TmpFS=/scratch >> {conf}")
    lab.shell("n1", "echo 'Name=gpu File=/dev/nvidia[0-1] Cores=0' >> /etc/slurm/gres.conf")
    report = lab.provision("apply", "--no-proof", exits=[3])

    problem = changes(report, "left", "n1")[f"write {conf}"]["problem"]
    assert "its line for TmpFS is not in the head's" in problem
    assert lab.read("n1", conf).endswith("TmpFS=/scratch\n")
    assert lab.read("n1", "/etc/slurm/gres.conf").count("Name=gpu") == 1
    assert "KillWait=88\n" in lab.read("n2", conf)


def test_a_file_that_slurm_cannot_read_is_written_nowhere(lab, with_slurm):
    before = lab.shell("head", "cat /etc/slurm/slurm.conf /run/units/slurmctld.pid")
    lab.shell("head", "sed -i s/ReturnToService/ReturnToServise/ /root/cluster")
    report = lab.provision("apply", "--no-proof", exits=[3])

    problem = changes(report, "left", "head")["write /etc/slurm/slurm.conf"]["problem"]
    assert "unrecognized key: ReturnToServise" in problem
    assert not changes(report, "made")
    assert lab.shell("head", "cat /etc/slurm/slurm.conf /run/units/slurmctld.pid") == before
