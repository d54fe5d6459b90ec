#!/usr/bin/python3
"""How many values a second `muster relay` carries from a real RabbitMQ to a real InfluxDB."""

from __future__ import annotations

import argparse
import json
import random
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import BUILD, PROJECT, print_table

sys.path.insert(0, str(PROJECT / "tests/relay"))

from relaying import TIME, Pipeline, value_list
from telemetry_servers import Influx, Rabbit, wait_until, why_unavailable

TARGET = 50_000
# What a FECBench client with two disks, two interfaces and two containers sends each time.
LISTS = {
    "cpu/percent:active": "value",
    "memory/memory:used": "value",
    "contextswitch/contextswitch": "value",
    "load/load": "shortterm midterm longterm",
    **{f"disk:sd{d}/disk_octets": "read write" for d in "ab"},
    **{f"disk:sd{d}/disk_io_time": "io_time weighted_io_time" for d in "ab"},
    **{
        f"interface:eth{n}/if_{kind}": "rx tx"
        for n in range(2)
        for kind in ("octets", "packets", "errors", "dropped")
    },
    **{f"docker:job{n}/cpu.usage": "total kernelmode usermode system" for n in range(2)},
    **{f"docker:job{n}/memory.usage": "limit max total" for n in range(2)},
}
VALUES_PER_ROUND = sum(len(names.split()) for names in LISTS.values())
TYPES = "".join(
    identifier.split("/")[1] + "".join(f" {name}:GAUGE:U:U" for name in names.split()) + "\n"
    for identifier, names in LISTS.items()
    if identifier.startswith("docker")
)


def rounds(count: int, hosts: int) -> Iterator[list[dict]]:
    """The lists of one host at one time, for each host in turn."""
    numbers = random.Random(1)
    for index in range(count):
        host, when = f"n{index % hosts:04}", TIME + 5 * (index // hosts)
        yield [
            value_list(
                f"{host}/{identifier}",
                when,
                **{name: round(numbers.uniform(0, 1e6), 9) for name in names.split()},
            )
            for identifier, names in LISTS.items()
        ]


def as_json(lists: list[dict]) -> str:
    return json.dumps(lists, separators=(",", ":"))


def as_putval(each: dict) -> str:
    plugin, kind = (
        "-".join(filter(None, [each[key], each[f"{key}_instance"]])) for key in ("plugin", "type")
    )
    values = ":".join(map(str, each["values"]))
    return f"PUTVAL {each['host']}/{plugin}/{kind} interval=5.000 {each['time']}:{values}"


# How one round becomes messages, and whether they are persistent.
SHAPES = {
    "collectd, JSON": (lambda lists: [as_json([each]) for each in lists], False),
    "collectd, PUTVAL": (lambda lists: [as_putval(each) for each in lists], False),
    "Agent": (lambda lists: [as_json([each]) for each in lists], True),
    "Agent, packed": (lambda lists: [as_json(lists)], True),
}


def publish(pipeline: Pipeline, bodies: list[str], persistent: bool) -> None:
    import pika

    properties = pika.BasicProperties(delivery_mode=2 if persistent else 1)
    with pipeline.rabbit.channel() as channel:
        for body in bodies:
            channel.basic_publish(pipeline.name, pipeline.name, body, properties)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def stored_values(pipeline: Pipeline) -> int:
    rows = pipeline.query("select count(*) from host_metrics, container_metrics")
    counts = [item for row in rows for item in row.items() if item[0].startswith("count_")]
    return sum(count for key, count in counts if key != "count_interval")


def measure(pipeline: Pipeline, bodies: list[str], persistent: bool, live: bool) -> dict:
    """The seconds to carry them all, and the CPU seconds of each program meanwhile."""
    rabbit, influx = pipeline.rabbit, pipeline.influx
    types = pipeline.directory / "types.db"
    types.write_text(TYPES)
    pipeline.amqp_options["--types-db"] = types
    rabbit.declare(pipeline.name)
    if not live:
        publish(pipeline, bodies, persistent)
        wait_until(lambda: rabbit.waiting(pipeline.name) == len(bodies))

    def cpu_seconds() -> list[float]:
        return [children_cpu_seconds(), rabbit.cpu_seconds(), influx.cpu_seconds()]

    before, start = cpu_seconds(), time.monotonic()
    if live:
        relay = pipeline.start_relay()
        publish(pipeline, bodies, persistent)
        wait_until(lambda: rabbit.waiting(pipeline.name) == 0, seconds=600)
        relay.stop()
    pipeline.drain()
    seconds = time.monotonic() - start
    used = [after - earlier for after, earlier in zip(cpu_seconds(), before)]
    return {"seconds": seconds, "cpu": used, "stored": stored_values(pipeline)}


def run_case(servers: tuple, directory: Path, shape: str, live: bool, options) -> tuple:
    """Gives the median rate, and the table's row."""
    encode, persistent = SHAPES[shape]
    count = options.values * (4 if live else 1) // VALUES_PER_ROUND
    values = count * VALUES_PER_ROUND
    bodies = [body for lists in rounds(count, options.hosts) for body in encode(lists)]

    turns = []
    for _ in range(options.turns):
        pipeline = Pipeline(BUILD, Path(tempfile.mkdtemp(dir=directory)), *servers, "bench")
        try:
            turns.append(measure(pipeline, bodies, persistent, live))
        finally:
            pipeline.close()
        if turns[-1]["stored"] != values:
            sys.exit(f"{shape}: InfluxDB holds {turns[-1]['stored']} of {values} values")
        pipeline.query("DROP DATABASE bench")

    rates = [values / turn["seconds"] for turn in turns]
    costs = [statistics.median(cpu) for cpu in zip(*(turn["cpu"] for turn in turns))]
    rate = statistics.median(rates)
    return rate, [
        shape,
        "Live" if live else "Backlog",
        f"{values / len(bodies):.1f}",
        f"{rate:,.0f} ({min(rates):,.0f} to {max(rates):,.0f})",
        *(f"{1e6 * cost / values:.1f}" for cost in costs),
        "met" if rate >= TARGET else "missed",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--values", type=int, default=200_000, help="in each turn's backlog")
    parser.add_argument("--hosts", type=int, default=500)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    if reason := why_unavailable():
        sys.exit(reason)

    cases = [*((shape, False) for shape in SHAPES), ("Agent, packed", True)]
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        directory = Path(name)
        servers = (Rabbit(directory / "rabbitmq"), Influx(directory / "influxdb"))
        try:
            for server in servers:
                server.start()
            results = [run_case(servers, directory, *case, options) for case in cases]
        finally:
            for server in servers:
                server.remove()

    costs = [f"{program}, CPU µs a value" for program in ("Relay", "RabbitMQ", "InfluxDB")]
    header = ["Messages", "Load", "Values each", "Values a second (range)", *costs, f"{TARGET:,}"]
    print_table(header, [row for _, row in results])
    return 0 if all(rate >= TARGET for rate, _ in results) else 1


if __name__ == "__main__":
    sys.exit(main())
