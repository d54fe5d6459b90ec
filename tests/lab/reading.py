"""Short forms of a JSON report, and of the state of the lab."""

import json

VIAS = ["ssh", "slurm"]


def on(via, nodes="n[1-8]"):
    return ["--via", via, "-w", nodes]


def findings(report):
    return sorted({(each["status"], each["part"], each["name"]) for each in report["findings"]})


def not_passing(report):
    return {node["name"]: node["status"] for node in report["nodes"] if node["status"] != "pass"}


def site_test(lab, script, name="site/test", **keys):
    path = lab.home / f"{name.replace('/', '-')}.yaml"
    path.write_text(json.dumps({"test": name, "command": ["sh", "-c", script], **keys}))
    return ["--catalog", path.name, "--test", name]


def leftovers(lab):
    """The user's processes on any host, and their Slurm jobs."""
    found = lab.run("head", "squeue", "--noheader").stdout.splitlines()
    for host in lab.hosts:
        listing = lab.run(host, "pgrep", "--list-full", "--uid", "lab", user="root").stdout
        found += [f"{host}: {line[:80]}" for line in listing.splitlines()]
    return found
