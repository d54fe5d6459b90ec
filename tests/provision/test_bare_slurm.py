"""One story: hosts that run only sshd become a Slurm cluster, which then grows. Order matters."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
from bare_lab import KEY, bare_lab, changes, proofs

from cluster.lab import wait_until

SLURM = ["slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins", "munge"]
MELT = Path(__file__).parents[2] / "catalog/application/lammps-melt.yaml"
JOB = """\
#!/bin/bash
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --partition=test
#SBATCH --output=slurm.out
#SBATCH --error=slurm.err
cd $SLURM_SUBMIT_DIR
mpirun -np 2 /shared/lammps-2Aug2023/src/lmp_mpi -in in.melt
"""
# Unlike a speed, its outcome does not depend on this machine's load.
SITE_TEST = """\
test: site/sound
description: Nobody has broken the node
command: [sh, -c, "test ! -e /run/broken"]
"""
THREE = "n[1-3]: 10.77.0.[11-13]"


def describe(
    lab, workers="n[1-2]: 10.77.0.[11-12]", share="none", certify="[site/sound]", partition="test"
):
    text = f"""\
name: story
ssh: {{user: lab, key: {KEY}}}
head:
  head: 10.77.0.10
workers:
  {workers}
share: {share}
slurm: {{partition: {partition}, settings: {{SchedulerParameters: batch_sched_delay=0}}}}
lammps: true
monitoring: {{stack: prometheus, agent_port: 9101}}
certify: {certify}
"""
    lab.put("head", "/root/cluster", text)


@pytest.fixture(scope="module")
def lab(build):
    with bare_lab(build, 3, [*SLURM, "lammps"]) as lab:
        describe(lab)
        lab.put("head", "/etc/muster/catalog/sound.yaml", SITE_TEST)
        # As an installer leaves a host that was given its name.
        lab.put("n2", "/etc/hosts", "127.0.0.1 localhost\n127.0.1.1 n2.lab.example n2\n")
        lab.shell("n2", "echo n2.lab.example > /etc/hostname; hostname -F /etc/hostname")
        lab.put("head", "/etc/hosts", "127.0.0.1 localhost\n10.77.0.10 head.lab.example head\n")
        lab.shell("head", "echo head > /etc/hostname; hostname -F /etc/hostname")
        yield lab


def system_files(lab, host):
    """Every change to a file or a package shows in this."""
    listing = "find /etc /usr/local /home /var/lib/dpkg/status -type f -printf '%p %C@\\n' | sort"
    return lab.shell(host, listing)


def daemons(lab, host):
    return lab.shell(host, "pgrep -x 'munged|slurmd|slurmctld|prometheus' -P 1 || true")


def job_state(lab, job):
    return lab.shell("head", f"squeue -h -t all -j {job} -o %T").strip()


def await_end(lab, job):
    going = ("PENDING", "CONFIGURING", "RUNNING", "COMPLETING")
    wait_until(lambda: job_state(lab, job) not in going, "the job to end", 300)
    return job_state(lab, job)


def test_an_unknown_host_key_is_not_trusted(lab):
    report = lab.provision("apply", exits=[3])
    (left,) = report["changes"]
    assert sorted(left["hosts"]) == ["head", "n1", "n2"]
    assert "--accept-new-host-keys" in left["problem"]


@pytest.mark.parametrize(
    ("conf", "complaint"),
    [
        ("SlurmctldHost=boss(10.9.0.1)\n", "n1 belongs to the cluster of boss(10.9.0.1)"),
        ("ClusterName=old\nControlMachine=head\n", "if that is this one, write 'name: old'"),
    ],
)
def test_another_clusters_host_is_not_taken_over(lab, conf, complaint):
    lab.put("n1", "/etc/slurm/slurm.conf", conf)
    before = system_files(lab, "n1")
    assert complaint in lab.refusal()
    assert system_files(lab, "n1") == before
    lab.shell("n1", "rm -r /etc/slurm")


def test_nor_is_one_whose_slurm_has_no_file(lab):
    lab.shell(
        "n1", "cp /bin/sleep /run/slurmd; setsid /run/slurmd 600 &>/run/log & echo $! >/run/pid"
    )
    wait_until(lambda: lab.run("n1", "pgrep", "-x", "slurmd").stdout, "the daemon")
    assert "n1 runs /run/slurmd" in lab.refusal()
    lab.shell("n1", "kill $(cat /run/pid)")


def test_a_plan_shows_diffs_and_changes_nothing(lab):
    before = system_files(lab, "n1")
    report = lab.provision("plan", "--accept-new-host-keys")

    planned = changes(report, "planned", "n1")
    assert "+10.77.0.12 n2.lab.example n2\n" in planned["edit /etc/hosts"]["diff"]
    assert "-bare-n1\n+n1\n" in planned["write /etc/hostname"]["diff"]
    assert (
        "+NodeName=n2 NodeAddr=10.77.0.12 CPUs=" in planned["write /etc/slurm/slurm.conf"]["diff"]
    )
    assert "install munge slurm-client slurmd lammps" in planned
    assert planned["write /etc/munge/munge.key (a secret)"]["diff"] is None
    assert system_files(lab, "n1") == before
    assert lab.listeners("n1") <= {"0.0.0.0:22", "[::]:22"}
    assert lab.run("n1", "sh", "-c", "command -v slurmd munged lmp").stdout == ""


@pytest.fixture(scope="module")
def first_apply(lab):
    return lab.provision("apply", "--accept-new-host-keys")


def test_one_apply_installs_a_cluster_and_proves_it(lab, first_apply):
    assert not changes(first_apply, "left")
    assert "install munge slurm-client slurmd lammps" in changes(first_apply, "made", "n2")
    assert "install slurmd:" in lab.read("n2", "/var/log/dpkg.log").rsplit("purge", 1)[1]
    passed = proofs(first_apply, "pass")
    assert passed["srun"] == ["n1", "n2"]
    assert passed["monitoring"] == ["head", "n1", "n2"]
    assert passed["certification"] == ["n1", "n2"]

    report = ["/opt/muster/muster", "report", first_apply["run"], "--json"]
    run = json.loads(lab.run("head", *report, user="root").stdout)
    assert run["verdict"] == "pass"
    assert "checks" in lab.read("n1", "/var/log/muster-prolog.log")


def test_a_node_that_fails_the_certification_fails_the_apply(lab, first_apply):
    lab.shell("n2", "touch /run/broken")
    report = lab.provision("apply", exits=[1])
    lab.shell("n2", "rm /run/broken")
    assert (report["verdict"], report["changes"]) == ("fail", [])
    assert set(proofs(report, "fail")) == {"certification"}

    asking = ["/opt/muster/muster", "report", report["run"], "--json"]
    (finding,) = json.loads(lab.run("head", *asking, user="root").stdout)["findings"]
    assert "--frontend lab@10.77.0.10 " in finding["reproduce"]


def test_the_two_node_lammps_job_matches_the_reference(lab, first_apply):
    melt, reference = MELT.read_text().split("  input: |\n")[1].split("  reference: |\n")
    lab.put("head", "/home/lab/job.sh", JOB)
    lab.put("n1", "/home/lab/in.melt", melt)
    source = "/shared/lammps-2Aug2023/src"
    for node in ("n1", "n2"):
        lab.shell(node, f"mkdir -p {source}; ln -s /usr/bin/lmp {source}/lmp_mpi")
    # The hosts have the same two cores, so the ranks must not spin on one of them.
    sharing = "OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1"
    job = lab.shell("head", f"{sharing} sbatch --parsable job.sh", user="lab").strip()
    assert await_end(lab, job) == "COMPLETED"
    for node in ("n1", "n2"):
        lab.shell(node, "rm -r /shared")

    output = lab.read("n1", "/home/lab/slurm.out")
    rows = [line.split() for line in output.splitlines()]
    expected = [line.split() for line in reference.splitlines()]
    assert rows[rows.index(expected[0]) :][: len(expected)] == expected
    assert "on 2 procs" in output


def test_the_head_reaches_the_workers_and_not_they_it(lab, first_apply):
    assert lab.shell("head", "ssh -o BatchMode=yes n2 uname -n", user="lab") == "n2.lab.example\n"
    assert 'from="10.77.0.10" ssh-ed25519' in lab.read("n2", "/home/lab/.ssh/authorized_keys")
    assert "muster_ed25519" not in lab.shell("n2", "ls /home/lab/.ssh")


def test_the_sites_lines_are_kept_and_what_was_replaced_has_a_backup(lab, first_apply):
    original = "127.0.0.1 localhost\n127.0.1.1 bare-n1\n"
    assert "# superseded by Muster: 127.0.1.1 n2.lab.example n2\n" in lab.read("n2", "/etc/hosts")
    assert lab.shell("head", "hostname -f") == "head.lab.example\n"
    assert lab.read("n1", "/etc/hosts").endswith("# END muster\n" + original)
    assert lab.read("n1", first_apply["backups"] + "/etc/hosts") == original
    assert lab.shell("n1", "stat -c %a /var/backups/muster") == "700\n"
    assert "job_name: node" in lab.read("head", "/etc/prometheus/prometheus.yml")
    assert lab.shell("n1", "ls /usr/sbin/policy-rc.d 2>/dev/null || true") == ""


def test_the_munge_key_is_in_one_place(lab, first_apply):
    key = "/etc/munge/munge.key"
    assert len({lab.shell(host, f"sha256sum {key}") for host in ("head", "n1", "n2")}) == 1
    assert lab.shell("n1", f"stat -c '%a %U' {key}") == "400 munge\n"
    search = f"""
import base64, pathlib
key = open('{key}', 'rb').read()
for top in '/tmp', '/home', '/root', '/srv', '/var/tmp', '/var/log', '/var/lib/muster':
    for path in pathlib.Path(top).rglob('*'):
        text = path.read_bytes() if path.is_file() and path.stat().st_size < 1e6 else b''
        if any(form[:32] in text for form in (key, base64.b64encode(key), key.hex().encode())):
            print(path)
"""
    assert "COMMAND=" in lab.read("n1", "/var/log/sudo.log")
    assert lab.shell("n1", "python3 -", input=search) == ""
    assert lab.shell("head", "python3 -", input=search) == ""


def test_nothing_but_sshd_listens_on_every_address(lab, first_apply):
    ssh = {"0.0.0.0:22", "[::]:22"}
    assert lab.listeners("head") - ssh == {"127.0.0.1:9090", "10.77.0.10:9101", "10.77.0.10:6817"}
    assert lab.listeners("n2") - ssh == {"10.77.0.12:9101", "10.77.0.12:6818"}


def test_a_second_apply_changes_nothing(lab, first_apply):
    before = [(system_files(lab, host), daemons(lab, host)) for host in ("head", "n1")]
    assert lab.provision("apply", "--no-proof")["changes"] == []
    assert [(system_files(lab, host), daemons(lab, host)) for host in ("head", "n1")] == before


@pytest.fixture(scope="module")
def job(lab, first_apply):
    """It runs on both workers until a file appears."""
    wait = "srun sh -c 'touch began; until [ -e end ]; do sleep 0.2; done; touch ended'"
    job = lab.shell("head", f'sbatch --parsable -N2 --wrap "{wait}"', user="lab").strip()
    for node in ("n1", "n2"):
        wait_until(lambda node=node: lab.run(node, "ls", "began").returncode == 0, "the job")
    return job


def stop_apply_inside_dpkg(lab, number):
    """The new worker's dpkg is held between unpacking and configuring, until Muster has gone."""
    hold = "case $DPKG_HOOK_ACTION in unpack) touch /run/held; sleep 600;; esac"
    lab.put("n3", "/etc/dpkg/dpkg.cfg.d/hold", f"post-invoke={hold}\n")
    argv = lab.provision_command("apply", "--accept-new-host-keys")
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as apply:
        wait_until(lambda: lab.run("n3", "ls", "/run/held").returncode == 0, "dpkg", 300)
        lab.shell("head", f"kill -{number.value} $(pgrep -x muster)")
        said = apply.communicate(timeout=120)[0]
    lab.shell("n3", "rm /run/held /etc/dpkg/dpkg.cfg.d/hold")
    ours = "muster-node.* session|dpkg|apt-get"
    wait_until(lambda: not lab.run("n3", "pgrep", "-f", ours).stdout, "n3 to be left alone")
    return apply.returncode, said


def test_an_apply_that_is_killed_half_way_leaves_a_plan_of_the_rest(lab, job):
    describe(lab, THREE)
    stop_apply_inside_dpkg(lab, signal.SIGKILL)
    assert "unpacked" in lab.shell("n3", "dpkg-query -W -f '${Status}' slurmd")

    planned = changes(lab.provision("plan"), "planned", "n3")
    assert "edit /etc/hosts" not in planned
    assert {"install munge slurm-client slurmd lammps", "enable and (re)start slurmd"} <= set(
        planned
    )


def test_with_a_host_down_the_rest_is_done_and_it_stays_a_member(lab, job):
    with lab.unplugged("n2"):
        report = lab.provision("apply", "--no-proof", exits=[3])
    (left,) = changes(report, "left").values()
    assert left["hosts"] == ["n2"]
    assert "Connection refused" in left["problem"]
    assert "enable and (re)start slurmd" in changes(report, "made", "n3")
    conf = lab.read("head", "/etc/slurm/slurm.conf")
    assert re.findall(r"^NodeName=(\w+)", conf, re.MULTILINE) == ["n1", "n2", "n3"]


def test_the_next_apply_finishes_and_busy_workers_are_not_called_proven(lab, job):
    describe(lab, THREE, certify="none")
    report = lab.provision("apply", exits=[3])
    assert not changes(report, "left")
    assert {host for change in report["changes"] for host in change["hosts"]} == {"n2"}
    assert proofs(report, "pass")["srun"] == ["n3"]
    assert proofs(report, "incomplete") == {"srun": ["n1", "n2"]}


@pytest.mark.parametrize(
    ("workers", "partition", "leaver"),
    [("n[1,3]: 10.77.0.[11,13]", "test", "n2"), (THREE, "main", "the partition test")],
)
def test_what_has_a_job_is_not_removed(lab, job, workers, partition, leaver):
    describe(lab, workers, partition=partition)
    before = system_files(lab, "head")
    assert f"{leaver} would leave the cluster, which would kill the job {job}" in lab.refusal()
    assert system_files(lab, "head") == before


def test_the_job_has_outlived_all_that(lab, job):
    assert job_state(lab, job) == "RUNNING"
    for node in ("n1", "n2"):
        lab.shell(node, "touch end", user="lab")
    assert await_end(lab, job) == "COMPLETED"
    assert lab.shell("n2", "ls ended", user="lab") == "ended\n"


def test_ctrl_c_says_what_is_left(lab, job):
    describe(lab, THREE, share="/shared")
    lab.shell("n3", "dpkg --purge lammps")
    status, said = stop_apply_inside_dpkg(lab, signal.SIGINT)
    assert status == 130
    left = said.split("Left to do\n")[1]
    assert "packages, keys, share, programs, munge, slurm, monitoring" in left
    assert re.search(r"n.*3.*: packages: install .*\n +it was interrupted", left)


def test_a_kernel_without_nfs_leaves_the_share_and_nothing_else(lab, job):
    # Whatever this machine's kernel has, the hosts' has no NFS and can load none.
    lab.shell("head", "touch /run/filesystems; mount --bind /run/filesystems /proc/filesystems")
    lab.shell("head", "ln -s /bin/false /usr/local/sbin/modprobe")
    lab.put("n3", "/shared/thesis", "the only copy\n")
    report = lab.provision("apply", exits=[3])

    assert "would hide" in changes(report, "left", "n3")["mount /shared"]["problem"]
    assert "/shared" not in lab.read("n3", "/etc/fstab")
    left = changes(report, "left")
    assert {change["step"] for change in left.values()} == {"share"}
    assert left["load the kernel's NFS server"]["problem"] == "this kernel has no nfsd"
    assert proofs(report, "pass")["srun"] == ["n1", "n2", "n3"]
    assert set(proofs(report, "incomplete")) == {"share", "certification"}
    exports = [line for line in lab.read("head", "/etc/exports").splitlines() if line[0] != "#"]
    assert exports == [
        f"/shared 10.77.0.{last}(rw,sync,root_squash,no_subtree_check)" for last in (11, 12, 13)
    ]
    assert "10.77.0.10:/shared /shared nfs hard," in lab.read("n1", "/etc/fstab")
    assert lab.shell("head", "stat -c '%a %U' /shared") == "2775 lab\n"


def test_a_share_that_only_looks_mounted_fails_the_proof(lab, job):
    lab.shell("head", "echo nfsd > /run/filesystems")
    for service in ("rpcbind", "nfs-kernel-server"):
        lab.put("head", f"/etc/init.d/{service}", "#!/bin/sh\n")
    for node in ("n1", "n2"):
        lab.stand_in(node, "mount", "findmnt")
    lab.shell("n3", "mount --bind /home /shared")
    report = lab.provision("apply", exits=[3])

    assert "10.77.0.13(" in lab.shell("head", "exportfs -s")
    assert sorted(changes(report, "made")["mount /shared"]["hosts"]) == ["n1", "n2"]
    assert "something other than" in changes(report, "left", "n3")["mount /shared"]["problem"]
    assert proofs(report, "fail") == {"share": ["n1", "n2"]}
    assert "share" not in proofs(report, "pass")
    assert lab.shell("head", "ls -A /shared") == ""
