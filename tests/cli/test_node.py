"""muster-node: facts of a recorded machine, and benchmarks that meet real corruption."""

import json
import os
import platform
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from helpers import wait_until


def start(build, *arguments, **environment):
    argv = [build / "muster-node", *map(str, arguments)]
    return subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
    )


def lines_of(process, exits=0):
    output, errors = process.communicate(timeout=120)
    assert process.returncode == exits, output + errors
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def test_facts_of_a_recorded_machine(muster, build):
    cpus = "m/sys/devices/system/cpu"
    muster.write(f"{cpus}/online", "0-7\n")
    for cpu in range(8):
        socket_id = cpu % 4 // 2
        muster.write(f"{cpus}/cpu{cpu}/topology/thread_siblings_list", f"{cpu % 4},{cpu % 4 + 4}\n")
        muster.write(f"{cpus}/cpu{cpu}/topology/physical_package_id", f"{socket_id}\n")
        muster.write(f"{cpus}/cpu{cpu}/cache/index3/size", "32768K\n")
        muster.write(f"{cpus}/cpu{cpu}/cache/index3/shared_cpu_list", f"{socket_id}\n")
    muster.write("m/proc/cpuinfo", "processor\t: 0\nmodel\t\t: 1\nmodel name\t: Example 9000\n")
    muster.write("m/proc/meminfo", "MemTotal:       395000000 kB\n")
    muster.write("m/sys/devices/system/node/online", "0-1\n")
    muster.write("m/sys/class/net/ib0/operstate", "up\n")
    muster.write("m/sys/class/net/ib0/speed", "400000\n")
    muster.write("m/sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n")
    muster.write("m/sys/class/infiniband/mlx5_1/ports/1/state", "1: DOWN\n")

    facts = json.loads(start(build, "facts", "--root", muster.directory / "m").communicate()[0])
    assert [facts["cpu"][key] for key in ("sockets", "cores", "threads")] == [2, 4, 8]
    assert facts["cpu"]["cache_bytes"] == 64 << 20
    assert facts["memory"]["numa_nodes"] == 2
    assert facts["interfaces"][0]["speed_mbps"] == 400000
    assert facts["rdma"] == ["mlx5_0"]
    assert (facts["hardware"]["cpu"], facts["hardware"]["memory"]) == (
        "8 x Example 9000",
        "384 GiB",
    )


def instruction_sets():
    if platform.machine() == "aarch64":
        return ["neon"]
    flags = Path("/proc/cpuinfo").read_text().split()
    return [name.rstrip("f") for name in ("sse2", "avx2", "avx512f") if name in flags]


@pytest.mark.parametrize("vector", instruction_sets())
@pytest.mark.parametrize("bench", ["cpu", "memory"])
def test_every_instruction_set_gives_right_answers(build, bench, vector):
    process = start(build, "bench", bench, "--vector", vector, "--seconds", "0.1", "--size", "32M")
    assert lines_of(process)[0]["value"] > 0


def test_a_flipped_bit_in_memory_is_a_wrong_answer(build):
    process = start(build, "bench", "memory", "--seconds", "3", "--size", "96M")

    def find_arrays():
        for line in Path(f"/proc/{process.pid}/maps").read_text().splitlines():
            low, high = (int(end, 16) for end in line.split()[0].split("-"))
            if " rw-p " in line and 96 << 20 <= high - low < 1 << 30:
                return low, high
        return None

    low, high = wait_until(find_arrays)
    with open(f"/proc/{process.pid}/mem", "r+b", buffering=0) as memory:
        # All along, since each phase writes over what came before.
        while process.poll() is None and find_arrays():
            for address in range(low + (3 << 20) + 6, high - (3 << 20), 8 << 20):
                try:
                    os.pwrite(memory.fileno(), b"\x55", address)
                except OSError:
                    break
    assert "memory near cpu" in lines_of(process, exits=1)[0]["wrong"]


def open_scratch_file(process):
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        if "(deleted)" in os.path.realpath(link):
            return link
    return None


def test_a_changed_block_on_disk_is_a_wrong_answer(build):
    process = start(build, "bench", "disk", "--seconds", "3", "--size", "16M")
    with wait_until(lambda: open_scratch_file(process)).open("r+b", buffering=0) as file:
        while process.poll() is None:
            os.pwrite(file.fileno(), b"rot", 5000)
            os.fsync(file.fileno())
    assert "read back changed at byte 4096" in lines_of(process, exits=1)[0]["wrong"]


def test_a_killed_disk_test_leaves_no_file(build, tmp_path):
    process = start(
        build, "bench", "disk", "--seconds", "30", "--size", "16M", "--scratch", tmp_path
    )
    wait_until(lambda: process.poll() is not None or open_scratch_file(process))
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert list(tmp_path.iterdir()) == []


def test_an_unusable_scratch_directory_is_no_fault(build):
    process = start(build, "bench", "disk", "--scratch", "/no/such/place")
    assert "/no/such/place" in lines_of(process, exits=3)[0]["cannot_run"]


def free_ports():
    """The first of three in a row that nothing listens on."""
    for first in range(21000, 29000, 3):
        try:
            for port in range(first, first + 3):
                socket.create_server(("", port)).close()
            return first
        except OSError:
            continue
    raise AssertionError("no free ports")


def start_rank(build, rank, port, token="secret"):
    return start(
        build,
        "bench",
        "tcp",
        "--seconds",
        "0.5",
        "--streams",
        "2",
        MUSTER_NODES="a,b",
        MUSTER_ADDRESSES="127.0.0.1,127.0.0.1",
        MUSTER_RANK=str(rank),
        MUSTER_PORT=str(port),
        MUSTER_TOKEN=token,
    )


def connect(port):
    def attempt():
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=30)
        except ConnectionRefusedError:
            return None

    return wait_until(attempt)


def test_tcp_serves_only_its_partner_and_then_stops_listening(build):
    port = free_ports()
    second = start_rank(build, 1, port)
    with connect(port + 1) as silent, connect(port + 1) as stranger:
        stranger.sendall(b"wrong token".ljust(10000, b"\0"))
        assert stranger.recv(1) == b""
        figures = lines_of(start_rank(build, 0, port)) + lines_of(second)
        assert silent.recv(1) == b""
    assert [each["metric"] for each in figures] == ["latency", "bandwidth", "bandwidth"]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port + 1))


def relay(source, destination, flip_at=None):
    passed = 0
    try:
        while data := bytearray(source.recv(65536)):
            if flip_at is not None and passed <= flip_at < passed + len(data):
                data[flip_at - passed] ^= 1
            passed += len(data)
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)
    except OSError:
        destination.close()


def test_a_flipped_bit_on_the_wire_is_a_wrong_answer(build):
    """Rank 0 reaches rank 1 on another loopback port, through a relay that changes one bit."""
    port = free_ports()
    # Rank 1 counts its ports from one higher: it listens on port + 2, and calls on port + 1.
    environment = {"MUSTER_NODES": "a,b", "MUSTER_TOKEN": "secret"}
    arguments = ["bench", "tcp", "--seconds", "0.5", "--streams", "1"]

    def serve(listener, target):
        while True:
            try:
                near, _ = listener.accept()
                far = connect(target)
            except (OSError, AssertionError):  # the test is over, or that rank has ended
                return
            threading.Thread(target=relay, args=(near, far, 50_000), daemon=True).start()
            threading.Thread(target=relay, args=(far, near), daemon=True).start()

    with (
        socket.create_server(("127.0.0.2", port + 1)) as onward,
        socket.create_server(("127.0.0.3", port + 1)) as back,
    ):
        threading.Thread(target=serve, args=(onward, port + 2), daemon=True).start()
        threading.Thread(target=serve, args=(back, port), daemon=True).start()
        first = start(
            build,
            *arguments,
            **environment,
            MUSTER_RANK="0",
            MUSTER_PORT=str(port),
            MUSTER_ADDRESSES="127.0.0.1,127.0.0.2",
        )
        second = start(
            build,
            *arguments,
            **environment,
            MUSTER_RANK="1",
            MUSTER_PORT=str(port + 1),
            MUSTER_ADDRESSES="127.0.0.3,127.0.0.1",
        )
        assert lines_of(second, exits=1) == [{"wrong": "data from a arrived changed"}]
        first.communicate(timeout=60)
