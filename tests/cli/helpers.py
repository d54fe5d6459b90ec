"""Running the built programs as a user would."""

import json
import os
import subprocess
import time
from pathlib import Path


class Muster:
    """The program, with a store and a home of its own."""

    def __init__(self, build, directory):
        self.build = build
        self.directory = directory
        self.state = directory / "state"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(directory),
            "MUSTER_STATE": str(self.state),
        }

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        argv = [self.build / "muster", *map(str, arguments)]
        return subprocess.Popen(
            argv, text=True, env=self.environment, cwd=self.directory, **options
        )

    def run(self, *arguments, stdin_text="", **options):
        process = self.start(*arguments, stdin=subprocess.PIPE, **options)
        output, errors = process.communicate(stdin_text, timeout=300)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def json(self, command, *arguments, exits=0):
        result = self.run(command, "--json", *arguments)
        assert result.returncode == exits, result.stdout[:3000] + result.stderr
        return json.loads(result.stdout)

    def error(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert (result.returncode, result.stdout) == (2, ""), result.stderr
        return result.stderr

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def site_test(self, script, name="site/test", **keys):
        """Adds a test that runs the shell script, and returns the arguments that select it."""
        definition = {"test": name, "command": ["sh", "-c", script], **keys}
        self.write(f".config/muster/catalog/{name}.yaml", json.dumps(definition))
        return ["--test", name]


def findings(report):
    return [(each["status"], each["part"], each["name"]) for each in report["findings"]]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
