"""The lab's control groups, under cgroup v1 or v2: a CPU quota, a disk limit and a freezer."""

from __future__ import annotations

import time
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")
V1_CONTROLLERS = ("cpu", "freezer", "blkio", "memory")
# Short, so that a quota bites evenly within a trial of a second or two.
PERIOD_MICROSECONDS = 20000
# The kernel takes no quota below 1 ms.
LEAST_QUOTA_MICROSECONDS = 1500


class Cgroups:
    """One group for the lab, with one under it for each host."""

    def __init__(self, name: str) -> None:
        self.unified = (ROOT / "cgroup.controllers").exists()
        roots = [ROOT] if self.unified else [ROOT / each for each in V1_CONTROLLERS]
        self.parents = [root / name for root in roots]
        self.name = name

    def _file(self, controller: str, host: str, name: str) -> Path:
        return (ROOT if self.unified else ROOT / controller) / self.name / host / name

    def create(self, hosts: list[str]) -> None:
        for parent in self.parents:
            parent.mkdir()
            if self.unified:
                for group in (ROOT, parent):
                    (group / "cgroup.subtree_control").write_text("+cpu +io +memory")
            for host in hosts:
                (parent / host).mkdir()
        # A quota slows a host only if it could have had more, so the lab outranks other work.
        weight = ("cpu.weight", "10000") if self.unified else ("cpu.shares", "65536")
        self._file("cpu", "", weight[0]).write_text(weight[1])

    def process_lists(self, host: str) -> list[Path]:
        return [parent / host / "cgroup.procs" for parent in self.parents]

    def processes(self, host: str) -> list[int]:
        listing = self.process_lists(host)[0]
        return [int(pid) for pid in listing.read_text().split()] if listing.exists() else []

    def limit_cpu(self, host: str, cores: float | None) -> None:
        period = max(PERIOD_MICROSECONDS, round(LEAST_QUOTA_MICROSECONDS / (cores or 1)))
        quota = round(cores * period) if cores else None
        if self.unified:
            self._file("cpu", host, "cpu.max").write_text(f"{quota or 'max'} {period}")
        else:
            self._file("cpu", host, "cpu.cfs_period_us").write_text(str(period))
            self._file("cpu", host, "cpu.cfs_quota_us").write_text(str(quota or -1))

    def limit_disk(self, host: str, device: str, bytes_per_second: int) -> None:
        if self.unified:
            limit = f"{device} rbps={bytes_per_second} wbps={bytes_per_second}"
            self._file("io", host, "io.max").write_text(limit)
            return
        for direction in ("read", "write"):
            limit_file = self._file("blkio", host, f"blkio.throttle.{direction}_bps_device")
            limit_file.write_text(f"{device} {bytes_per_second}")

    def limit_memory(self, host: str, limit: int | None) -> None:
        if self.unified:
            self._file("memory", host, "memory.max").write_text(str(limit or "max"))
        else:
            self._file("memory", host, "memory.limit_in_bytes").write_text(str(limit or -1))

    def freeze(self, host: str, frozen: bool) -> None:
        if self.unified:
            self._file("", host, "cgroup.freeze").write_text(str(int(frozen)))
        else:
            self._file("freezer", host, "freezer.state").write_text(
                "FROZEN" if frozen else "THAWED"
            )

    def remove(self) -> None:
        """Waits for the hosts' processes, which must have been killed, to go."""
        deadline = time.monotonic() + 30
        for parent in self.parents:
            groups = [path for path in parent.rglob("*") if path.is_dir()]
            for group in [*sorted(groups, reverse=True), parent]:
                while group.exists():
                    try:
                        group.rmdir()
                    except OSError:
                        if time.monotonic() > deadline:
                            raise
                        time.sleep(0.05)
