"""Starting, entering and removing a lab. All its traffic stays in namespaces that it made."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import seed
from .cgroups import Cgroups

PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PROGRAMS = (
    "ip",
    "tc",
    "nft",
    "nsenter",
    "unshare",
    "setpriv",
    "sshd",
    "munged",
    "slurmctld",
    "slurmd",
)
# Hosts share one machine. Held well below what it can do, they are as alike as real ones.
LINK_MBIT = 200
DISK_BYTES_PER_SECOND = 30_000_000
SHARE_OF_MACHINE = 0.7


class LabError(Exception):
    pass


def why_unavailable() -> str | None:
    """Why no lab can start here, or None if one can."""
    if os.geteuid() != 0:
        return "the lab needs root, to make namespaces and control groups"
    missing = [program for program in PROGRAMS if not shutil.which(program, path=PATH)]
    if missing:
        return f"the lab needs {', '.join(missing)}; scripts/test installs them"
    if subprocess.run(["unshare", "--net", "--mount", "true"], check=False).returncode != 0:
        return "namespaces cannot be made here"
    return None


def run(line: str) -> None:
    result = subprocess.run(
        shlex.split(line), capture_output=True, text=True, env={"PATH": PATH}, check=False
    )
    if result.returncode != 0:
        raise LabError(f"{line}: {result.stderr.strip()}")


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"gave up waiting for {what}")
        time.sleep(0.1)


def whole_disk_under(path: Path) -> str | None:
    """MAJOR:MINOR of the disk that holds the path, if a plain one does."""
    device = path.stat().st_dev
    block = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}")
    if not block.exists():
        return None
    return (block / ("../dev" if (block / "partition").exists() else "dev")).read_text().strip()


class Lab:
    """A head and the nodes n1, n2..., on leaf bridges that each have an uplink to a spine."""

    def __init__(
        self,
        name: str,
        count: int = 8,
        leaf_count: int = 1,
        slurm: bool = True,
        gres: dict[str, int] | None = None,
    ) -> None:
        """`gres` is how many GPUs Slurm is told that each node has."""
        self.name = f"muster-{name}"
        self.shape = {"count": count, "leaf_count": leaf_count, "slurm": slurm, "gres": gres or {}}
        self.nodes = [f"n{number}" for number in range(1, count + 1)]
        self.hosts = ["head", *self.nodes]
        self.leaves = {
            f"leaf{leaf + 1}": self.nodes[
                leaf * count // leaf_count : (leaf + 1) * count // leaf_count
            ]
            for leaf in range(leaf_count)
        }
        self.addresses = {host: f"10.77.0.{10 + number}" for number, host in enumerate(self.hosts)}
        self.directory = Path("/var/tmp") / self.name
        self.home = self.directory / "home" / seed.USER
        self.cgroups = Cgroups(self.name)
        self.cores_each = min(1.0, SHARE_OF_MACHINE * len(os.sched_getaffinity(0)) / count)
        self.children: list[subprocess.Popen[bytes]] = []

    @classmethod
    def running(cls, name: str) -> Lab:
        shape = cls(name).directory / "shape.json"
        if not shape.exists():
            raise LabError("no lab is running; start one with `scripts/lab up`")
        return cls(name, **json.loads(shape.read_text()))

    def namespace(self, host: str) -> str:
        return f"{self.name}-{host}"

    def up(self, build: Path) -> None:
        if self.directory.exists():
            raise LabError(
                f"{self.directory} exists, so a lab is up; end it with `scripts/lab down`"
            )
        self.directory.mkdir(mode=0o755)
        (self.directory / "shape.json").write_text(json.dumps(self.shape))
        try:
            self._write_files(build)
            self._connect()
            self.cgroups.create(self.hosts)
            self._start_hosts()
            self.level()
        except BaseException:
            self.down()
            raise

    def install(self, build: Path) -> None:
        """Puts the programs on the head only, so that Muster has to copy its own to the nodes."""
        for program in ("muster", "muster-node"):
            (self.directory / "bin" / program).unlink(missing_ok=True)
            shutil.copy(build / program, self.directory / "bin")

    def _write_files(self, build: Path) -> None:
        etc = self.directory / "etc"
        seed.write_etc(etc, self.addresses, self.leaves, self.cgroups.unified, self.shape["gres"])
        seed.write_home(self.directory / "home")
        (self.directory / "bin").mkdir()
        self.install(build)
        for host in self.hosts:
            own = self.directory / "hosts" / host
            for name in ("etc.work", "cgroup", "disk"):
                (own / name).mkdir(parents=True)
            (own / "disk").chmod(0o1777)
            run(f"cp -a {etc} {own}/etc")

    def _connect(self) -> None:
        switch = self.namespace("switch")
        run(f"ip netns add {switch}")
        for bridge in ("spine", *self.leaves):
            run(f"ip -n {switch} link add {bridge} up type bridge")
        for leaf in self.leaves:
            run(f"ip -n {switch} link add {leaf}-up type veth peer name {leaf}-down")
            run(f"ip -n {switch} link set {leaf}-up master {leaf} up")
            run(f"ip -n {switch} link set {leaf}-down master spine up")

        bridge_of = {node: leaf for leaf, nodes in self.leaves.items() for node in nodes}
        for host in self.hosts:
            own = self.namespace(host)
            run(f"ip netns add {own}")
            run(f"ip -n {switch} link add to-{host} type veth peer name eth0 netns {own}")
            run(f"ip -n {switch} link set to-{host} master {bridge_of.get(host, 'spine')} up")
            run(f"ip -n {own} address add {self.addresses[host]}/24 dev eth0")
            run(f"ip -n {own} link set eth0 up")
            run(f"ip -n {own} link set lo up")

    def _in_cgroups(self, host: str, argv: list[str]) -> list[str]:
        joins = "".join(f"echo $$ > {listing}; " for listing in self.cgroups.process_lists(host))
        return ["sh", "-c", joins + 'exec "$@"', "sh", *argv]

    def _boot(self, init_of: Callable[[str], list[str]], seconds: float = 60) -> None:
        """Starts each host's init in namespaces of its own, and waits until all are ready."""
        for host in self.hosts:
            argv = ["nsenter", f"--net=/run/netns/{self.namespace(host)}"]
            argv += ["unshare", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]
            with (self.directory / "hosts" / host / "log").open("w") as log:
                child = subprocess.Popen(
                    self._in_cgroups(host, [*argv, "bash", *init_of(host)]),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env={"PATH": PATH},
                    start_new_session=True,
                )
            self.children.append(child)
        for host, child in zip(self.hosts, self.children):
            wait_until(lambda host=host, child=child: self._is_ready(host, child), host, seconds)

    def _start_hosts(self) -> None:
        def init_of(host: str) -> list[str]:
            init = Path(__file__).with_name("host-init")
            disk = self.directory / "hosts" / host / "disk"
            services = "slurm" if self.shape["slurm"] else "ssh"
            return [str(init), host, str(self.directory), str(disk), services]

        self._boot(init_of)
        if self.shape["slurm"]:
            self.wait_for_idle()

    def _is_ready(self, host: str, child: subprocess.Popen[bytes]) -> bool:
        own = self.directory / "hosts" / host
        if child.poll() is not None:
            raise LabError(f"{host} did not start: {(own / 'log').read_text()}")
        for pid in Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split():
            if Path(f"/proc/{pid}/root/run/ready").exists():
                (own / "pid").write_text(pid)
                return True
        return False

    def wait_for_idle(self, seconds: float = 60) -> None:
        def all_idle() -> bool:
            states = self.run("head", "sinfo", "-h", "-p", "batch", "-o", "%D %t").stdout
            return states.strip() == f"{len(self.nodes)} idle"

        wait_until(all_idle, "Slurm's nodes to be idle", seconds)

    def reset_slurm(self) -> None:
        """Slurm can take minutes to notice that a node is back, or that a reservation is gone."""
        self.run("head", "scancel", "--user", "lab")
        try:
            self.wait_for_idle(seconds=3)
        except LabError:
            for change in (["State=DOWN", "Reason=reset"], ["State=RESUME"]):
                self.run("head", "scontrol", "update", "NodeName=ALL", *change, user="root")
            self.wait_for_idle()

    def shape_link(self, namespace: str, device: str, mbit: float) -> None:
        shaper = f"tbf rate {mbit}mbit burst 128kb latency 20ms"
        run(f"tc -n {self.namespace(namespace)} qdisc replace dev {device} root {shaper}")

    def level(self) -> None:
        """Gives every node the same link, CPU and disk."""
        disk = whole_disk_under(self.directory)
        for node in self.nodes:
            self.shape_link(node, "eth0", LINK_MBIT)
            self.cgroups.limit_cpu(node, self.cores_each)
            if disk:
                self.cgroups.limit_disk(node, disk, DISK_BYTES_PER_SECOND)

    def command(self, host: str, *argv: str, user: str = seed.USER) -> list[str]:
        """An argument vector that runs `argv` on the host."""
        pid = (self.directory / "hosts" / host / "pid").read_text()
        home = "/root" if user == "root" else f"/home/{user}"
        enter = ["nsenter", "-t", pid, "--net", "--uts", "--mount", "--pid", "--ipc"]
        enter += ["setpriv", "--reuid", user, "--regid", user, "--init-groups"]
        enter += ["env", "-i", "-C", home, f"HOME={home}", f"USER={user}", f"PATH={PATH}"]
        enter += [f"TERM={os.environ.get('TERM', 'dumb')}"]
        return self._in_cgroups(host, [*enter, *argv])

    def run(
        self, host: str, *argv: str, user: str = seed.USER, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        options.setdefault("timeout", 600)
        command = self.command(host, *argv, user=user)
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    def down(self) -> None:
        """Ends the processes in the lab's own control groups, and removes all that it made."""
        for host in self.hosts:
            if not self.cgroups.processes(host):
                continue
            self.cgroups.freeze(host, False)
            self.cgroups.limit_cpu(host, None)
            for pid in self.cgroups.processes(host):
                try:
                    os.kill(pid, signal.SIGKILL)
                except ProcessLookupError:
                    continue
        for child in self.children:
            child.wait()
        self.cgroups.remove()
        for host in ("switch", *self.hosts):
            if Path("/run/netns", self.namespace(host)).exists():
                run(f"ip netns delete {self.namespace(host)}")
        shutil.rmtree(self.directory)
