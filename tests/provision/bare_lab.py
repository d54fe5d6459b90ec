"""A lab whose hosts run only sshd, each on its own overlay, with a local apt repository."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "lab"))

from cluster import Lab, seed, why_unavailable  # noqa: E402
from cluster.lab import run  # noqa: E402

PACKAGES = HERE.parent.parent / "build/provision-packages"
KEY = "/root/keys/site.pem"
MUSTER = "/opt/muster/muster"
# Container images turn it off, and apt then reads all its lists again for each command.
APT_CACHE = 'Dir::Cache::pkgcache "pkgcache.bin";\nDir::Cache::srcpkgcache "srcpkgcache.bin";\n'


def write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def make_key(path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    run(f"ssh-keygen -q -t ed25519 -N '' -f {path}")
    return Path(f"{path}.pub").read_text()


class BareLab(Lab):
    """The hosts are called bare-head, bare-n1... and know nothing of one another.

    `muster` runs as root on the head, and reaches them all as the user lab, who has sudo.
    """

    def __init__(self, name: str, count: int, unwanted: Sequence[str]) -> None:
        """The `unwanted` packages are purged from each host."""
        super().__init__(name, count, slurm=False)
        self.unwanted = unwanted

    def _write_files(self, build: Path) -> None:
        packages = self.directory / "packages"
        packages.mkdir()
        for package in PACKAGES.glob("*.deb"):
            shutil.copy(package, packages)
        write(packages / "unwanted", "".join(f"{name}\n" for name in self.unwanted))
        self.index_packages()

        own = self.directory / "hosts/head/seed"
        public_key = make_key(own / KEY[1:])
        (own / "opt/muster").mkdir(parents=True)
        for program in ("muster", "muster-node"):
            shutil.copy(build / program, own / "opt/muster")
        for host in self.hosts:
            self._seed(host, public_key)

    def index_packages(self) -> None:
        packages = self.directory / "packages"
        scan = ["dpkg-scanpackages", "."]
        index = subprocess.run(scan, cwd=packages, capture_output=True, text=True, check=True)
        write(packages / "Packages", index.stdout)

    def _seed(self, host: str, public_key: str) -> None:
        own = self.directory / "hosts" / host
        for name in ("layers", "disk"):
            (own / name).mkdir(parents=True)
        (own / "disk").chmod(0o1777)

        user, number = seed.USER, seed.USER_ID
        files = {
            "hostname": f"bare-{host}\n",
            "hosts": f"127.0.0.1 localhost\n127.0.1.1 bare-{host}\n",
            "fstab": "# the site's own\n",
            "resolv.conf": "",
            "nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
            "passwd": Path("/etc/passwd").read_text()
            + f"{user}:*:{number}:{number}::/home/{user}:/bin/bash\n",
            "group": Path("/etc/group").read_text() + f"{user}:x:{number}:\n",
            "apt/sources.list": "deb [trusted=yes] file:/srv/packages ./\n",
            "apt/apt.conf.d/zz-lab": APT_CACHE,
            "host.conf": "multi on\n",
            "ssh/sshd_config.d/lab.conf": "HostKey /etc/ssh/lab_host_key\n",
        }
        for name, text in files.items():
            write(own / "seed/etc" / name, text)
        rule = f"Defaults logfile=/var/log/sudo.log\n{user} ALL=(ALL) NOPASSWD: ALL\n"
        write(own / "seed/etc/sudoers.d/lab", rule, 0o440)
        make_key(own / "seed/etc/ssh/lab_host_key")

        home = own / "seed/home" / user
        write(home / ".ssh/authorized_keys", public_key, 0o600)
        for path in (home, *home.rglob("*")):
            os.chown(path, number, number)

    def _start_hosts(self) -> None:
        self._boot(lambda host: [str(HERE / "bare-host-init"), host, str(self.directory)], 300)

    def level(self) -> None:
        """Nothing here compares speeds, so no host is held back."""

    def shell(self, host: str, script: str, user: str = "root", **options: Any) -> str:
        result = self.run(host, "bash", "-ec", script, user=user, **options)
        assert result.returncode == 0, f"{host}: {script}\n{result.stdout}{result.stderr}"
        return result.stdout

    def put(self, host: str, path: str, text: str) -> None:
        self.shell(host, f"mkdir -p $(dirname {path}); cat > {path}", input=text)

    def read(self, host: str, path: str) -> str:
        return self.shell(host, f"cat {path}")

    def stand_in(self, host: str, name: str, *other_names: str) -> None:
        for each in (name, *other_names):
            self.put(host, f"/usr/local/sbin/{each}", (HERE / "stand_ins" / name).read_text())
            self.shell(host, f"chmod +x /usr/local/sbin/{each}")

    def pretend_systemd(self, host: str, *pretended: str) -> None:
        self.stand_in(host, "systemctl")
        self.shell(host, "mkdir -p /run/systemd/system")
        self.put(host, "/run/units/pretended", "".join(f"{name}\n" for name in pretended))

    def listeners(self, host: str) -> set[str]:
        return set(self.shell(host, "ss -Hltn | awk '{print $4}'").split())

    @contextmanager
    def unplugged(self, host: str) -> Iterator[None]:
        """Its SSH port refuses, and all else on it goes on."""
        rule = "tcp dport 22 reject with tcp reset"
        chain = "chain input { type filter hook input priority 0; " + rule + "; }"
        self.shell(host, "nft -f -", input=f"table inet down {{\n{chain}\n}}\n")
        try:
            yield
        finally:
            self.shell(host, "nft delete table inet down")

    def provision_command(self, action: str, *options: str) -> list[str]:
        argv = [MUSTER, "provision", action, "-f", "/root/cluster", *options]
        return self.command("head", *argv, user="root")

    def refusal(self) -> str:
        """What an apply says that will not begin."""
        argv = self.provision_command("apply", "--accept-new-host-keys")
        result = subprocess.run(argv, capture_output=True, text=True, timeout=900, check=False)
        assert result.returncode == 2, result.stdout + result.stderr
        return result.stderr

    def provision(self, action: str, *options: str, exits: Sequence[int] = (0,)) -> dict[str, Any]:
        """Its JSON, for the head's /root/cluster, and under "said" all that it printed."""
        argv = self.provision_command(action, "--json", *options)
        result = subprocess.run(argv, capture_output=True, text=True, timeout=900, check=False)
        assert result.returncode in exits, result.stdout + result.stderr
        return {**json.loads(result.stdout), "said": result.stdout + result.stderr}


def changes(report: dict[str, Any], status: str, host: str | None = None) -> dict[str, Any]:
    """By their summaries."""
    return {
        change["summary"]: change
        for change in report["changes"]
        if change["status"] == status and (host is None or host in change["hosts"])
    }


def proofs(report: dict[str, Any], verdict: str) -> dict[str, list[str]]:
    return {
        each["proof"]: sorted(each["hosts"])
        for each in report["proofs"]
        if each["verdict"] == verdict
    }


@contextmanager
def bare_lab(build: Path, count: int, unwanted: Sequence[str] = ()) -> Iterator[BareLab]:
    reason = why_unavailable()
    if not reason and not (PACKAGES / "listed").exists():
        reason = "the lab's repository is missing; scripts/test downloads it"
    if reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    lab = BareLab(f"bare{os.getpid()}", count, unwanted)
    lab.up(build)
    try:
        yield lab
    finally:
        lab.down()
