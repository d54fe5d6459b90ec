"""Every kind of file, as people save and paste it, gives the clean file's result or the cause."""

import bz2
import gzip
import json
import lzma
import re
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from string import Template

import pytest

SAVINGS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "tabs": lambda text: re.sub(r"(?<=\S)  +", "\t", text),
    "trailing spaces, no final newline": lambda text: text.replace("\n", "  \n").rstrip("\n"),
    "web page": lambda text: text.replace(" ", "\u00a0"),
    "colours": lambda text: re.sub(r"\w+", "\x1b[1;31m\\g<0>\x1b[m\x1b[K", text),
    "prompts": lambda text: "[me@login ~]$ cat file\n" + text.lstrip("\n") + "[me@login ~]$ ",
}

NCCL = """\
#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong
   1024    256  float   sum    -1  0.10  10.24  15.36      0  0.10  10.24  15.36      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 15.36
"""
LAMMPS = """\
Per MPI rank memory allocation (min/avg/max) = 2.7 | 2.7 | 2.7 Mbytes
Step   Temp
0      1.44
100    0.75
Loop time of 0.5 on 2 procs for 100 steps with 4000 atoms
"""
KERNEL_LOG = """\
Mar 02 10:00:01 n3 kernel: NVRM: Xid (PCI:0000:2a:00): 48, pid=7, name=solver, DBE
Mar 02 10:00:02 n4 grep[80]: NVRM: Xid (PCI:0000:2a:00): 79, GPU has fallen off the bus.
"""
REFRAME_CASE = {"name": "Stream", "result": "pass", "job_nodelist": ["n1"]}
REFRAME_SESSION = {"data_version": "4.2", "time_start_unix": 1_800_000_000}
REFRAME = {"session_info": REFRAME_SESSION, "runs": [{"testcases": [REFRAME_CASE]}]}
MANIFEST = """\
apiVersion: cre.nvidia.com/v1alpha1
kind: WorkloadRun
metadata: {name: solve}
spec:
  numNodes:  2
  framework: {exec: {command: [solver]}}
"""
PROFILE = """\
kind: LogProfile
spec:
  patterns:
    trainingStep:
      regex:  'step (?P<globalStep>\\S+) took (?P<stepTiming>\\S+) s'
      example: step 1 took 2 s
"""
KUBECONFIG = """\
current-context:  ours
contexts: [{name: ours, context: {cluster: ours, user: me}}]
clusters: [{name: ours, cluster: {server: "http://$server"}}]
users:
  - {name: me, user: {token: sesame}}
"""
# Each kind: a command, a clean FILE for it, and any words that show that it was understood.
KINDS = {
    "hosts": ("parse hosts FILE --json", "n[1-4]  slots=2\n# spare\nm1\n", "m1,n[1-4]"),
    "topology": ("parse topology FILE", "# racks\nSwitchName=a  Nodes=n[1-4]\n", "n[1-4]"),
    "topology.yaml": (
        "parse topology FILE",
        "# racks\n- topology: t\n  tree:\n    switches:\n    - switch: a\n      nodes:  n[1-4]\n",
        "n[1-4]",
    ),
    "sinfo": (
        "parse sinfo FILE --json",
        "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\nbatch*  up  30:00  2  down* n[1-2]\n",
        '"down*"',
    ),
    "scontrol-node": (
        "parse scontrol-node FILE --json",
        "NodeName=n1  CPUTot=8\n   State=IDLE+DRAIN\n   Reason=a fan [root@2027-01-04T10:15:00]\n",
        '"a fan"',
    ),
    "scontrol-partition": (
        "parse scontrol-partition FILE --json",
        "PartitionName=batch\n   MaxTime=30:00  Nodes=n[1-2] State=UP\n",
        "1800",
    ),
    "qhost": (
        "parse qhost FILE --json",
        "HOSTNAME  ARCH  NCPU  LOAD  MEMTOT\nn1  lx-amd64  16  0.50  1.5G\n",
        str(3 << 29),
    ),
    "pbsnodes": ("parse pbsnodes FILE --json", "n1\n     state = free\n     pcpus =  48\n", "48"),
    "kmsg": ("parse kmsg FILE --json", KERNEL_LOG, "Xid 48"),
    "nhc": ("parse nhc FILE", "\n*  ||  check_fs_mount_rw \\\n  -f /home\n", "1 check"),
    "nccl": ("parse nccl FILE --json", NCCL, '"passed"'),
    "training": (
        "parse training FILE --json",
        " iteration   25/  1000 | elapsed time per iteration (ms): 86.5 | lm loss: 2.5E+00 |\n",
        "0.0865",
    ),
    "profile": ("parse training steps.log --profile FILE --json", PROFILE, '"last_step": 1200'),
    "lammps": ("parse lammps FILE --json", LAMMPS, '"passed"'),
    "reference": ("parse lammps lammps.log --reference FILE --json", LAMMPS, "deviation"),
    "reframe": ("parse reframe FILE --json", json.dumps(REFRAME, indent=2) + "\n", "Stream"),
    "sacct": (
        "history --lemons --jobs-file FILE",
        "JobID|User|State|End|NodeList\n7|ann|FAILED|$now|n[1-2]\n",
        "1 job",
    ),
    "manifest": ("run -f FILE -w n[1-2] --dry-run", MANIFEST, "solver"),
    "catalog": (
        "catalog show a/b --catalog FILE",
        "test:  a/b\ncommand:\n  - hostname\nenv: {DEVICES: '0,1'}\n",
        "0,1",
    ),
    "cluster.yaml": (
        "provision plan -f FILE",
        "head: h\nworkers:  n1\nssh: {user: ann}\n",
        "-l ann -- n1",
    ),
    "inventory": (
        "provision plan -f FILE",
        '[server]\ns  ansible_user="ann"\n[client]\nn1\n[client:vars]\nansible_port=2200\n',
        "-p 2200 -- n1",
    ),
    "health.conf": (
        "parse kmsg kernel.log --config FILE --host n3",
        "# ours\n[n[1-4]]\nxid  =  48 inspect: we replace it\n",
        "we replace it",
    ),
    "serve.yaml": (
        "serve --check --config FILE",
        "cluster:  {via: slurm}\nschedule:\n  - {suite: quick, every: 1d}\n",
        None,
    ),
    "elasticsearch.yaml": (
        "export elasticsearch",
        "url:  http://$server\napi_key_file: key\n",
        "ApiKey sesame",
    ),
    "secret": (
        "export elasticsearch --url http://$server --api-key-file FILE",
        "sesame\n",
        "ApiKey sesame",
    ),
    "kubeconfig": ("inspect --kubeconfig FILE", KUBECONFIG, "answered 403"),
    "types.db": (
        "relay --dry-run putval --types-db FILE",
        "# ours\npdu  volts:GAUGE:0:U,  amps:GAUGE:0:U\n",
        "pdu__amps=9.5",
    ),
    "prom": (
        "agent --once --collectors textfile --textfile-directory .",
        '# TYPE site_jobs gauge\nsite_jobs{queue="a b"}  1.5\n',
        'site_jobs{queue="a b"} 1.5',
    ),
}
OTHER_FILES = {
    "steps.log": "step 1,200 took 0,5 s\n",
    "lammps.log": LAMMPS,
    "kernel.log": KERNEL_LOG,
    "putval": "PUTVAL n1/power/pdu 1700000000:230:9.5\n",
    ".config/muster/key": "sesame\n",
    "bin/ssh": '#!/bin/sh\necho "$*" | grep -o " -[lp] .* -- [^ ]*" >> calls\nexit 255\n',
}
PLACES = {"elasticsearch.yaml": ".config/muster/elasticsearch.yaml", "prom": "site.prom"}
UNSTEADY = re.compile(r"^node_\w+_seconds\b.*", re.MULTILINE)


class Refusing(BaseHTTPRequestHandler):
    def refuse(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.credentials.add(self.headers.get("Authorization", ""))
        self.send_error(403)

    do_GET = do_PUT = do_POST = refuse

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def server():
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def read(muster, server):
    """Gives the exit status, and all that the command printed, sent or asked of ssh."""
    for name, text in OTHER_FILES.items():
        muster.write(name, text).chmod(0o700)
    muster.environment["PATH"] = f"{muster.directory}/bin:/usr/bin:/bin"
    values = {"server": f"127.0.0.1:{server.server_port}", "now": int(time.time())}

    def read(kind, change=str):
        command, clean = (Template(text).safe_substitute(values) for text in KINDS[kind][:2])
        path = muster.write(PLACES.get(kind, "FILE"), change(clean))
        path.chmod(0o600)
        calls = muster.write("calls", "")
        server.credentials = set()
        if command.startswith("export") and not muster.state.exists():
            muster.run("import", muster.write("report.json", json.dumps(REFRAME)))
        program = muster.build / ("muster-node" if command.startswith("agent") else "muster")
        result = subprocess.run(
            [program, *command.split()],
            env=muster.environment,
            cwd=muster.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=60,
        )
        sent = sorted({*server.credentials, *calls.read_text().splitlines()})
        return result.returncode, "\n".join([UNSTEADY.sub("", result.stdout), *sent])

    return read


def replacing(old, new):
    return lambda text: text.replace(old, new)


@pytest.mark.parametrize("kind", KINDS)
def test_it_reads_like_the_clean_file(read, kind):
    clean = read(kind)
    words = KINDS[kind][2]
    assert words in clean[1] if words else clean[0] == 0
    for name, change in SAVINGS.items():
        assert read(kind, change) == clean, name


@pytest.mark.parametrize(
    "prompt",
    ["$", "login1%", "bash-5.1$", "(base) me@login:~/a$", "root@n1:/etc#", "n1:~ #", "PS C:\\a>"],
)
def test_any_shells_prompt(read, prompt):
    assert read("hosts", lambda text: f"\n{prompt} cat hosts\n{text}{prompt}\n") == read("hosts")


def test_what_only_looks_like_a_prompt(read, muster):
    assert "ApiKey $ sesame" in read("secret", replacing("sesame", "$ sesame"))[1]
    assert "n[1-4,9]" in read("hosts", lambda text: f"n9 # spare\n{text}")[1]
    muster.write("deck", "$ a comment\nNODE 1\n")
    shown = read("catalog", lambda text: text + "launch: mpi\nfiles: {deck: {from: deck}}\n")
    assert "$ a comment" in shown[1]


@pytest.mark.parametrize("month", ["Mär", "mars", "janv.", "мар", "12月"])
def test_a_kernel_log_in_another_language(read, month):
    status, output = read("kmsg", replacing("Mar", month))
    assert (status, output.replace(month, "Mar")) == read("kmsg")


@pytest.mark.parametrize(
    ("kind", "change"), [("qhost", replacing(".", ",")), ("kmsg", replacing(" ", "\t"))]
)
def test_a_variant_of_one_kind(read, kind, change):
    assert read(kind, change) == read(kind)


@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        ("catalog", replacing("  -", "\t-"), "FILE:3: YAML is indented with spaces"),
        ("catalog", lambda text: f"```yaml\n{text}```\n", "FILE:1: remove the ```"),
        ("catalog", lambda text: f"# f\u00fcr\n{text}".encode("latin-1"), "save the file as UTF-8"),
        ("catalog", replacing("'", ""), "FILE:4: the comma before '1' ends a value"),
        ("catalog", replacing("hostname", "\u201chostname\u201d"), "FILE:3: a value is in curly"),
        ("inventory", replacing('"ann"', "\u201cann\u201d"), "FILE:2: a value is in curly"),
        ("health.conf", lambda text: text + "memory.size = 1,5T", "FILE:4: memory.size: '1,5T'"),
        ("prom", replacing("1.5", "1,5"), "site.prom: line 2"),
        ("sacct", lambda text: re.sub(r"\d{10}", "20270104", text), "unset SLURM_TIME_FORMAT"),
        ("hosts", lambda text: text.encode("utf-16-le"), "save it as UTF-8"),
        ("nccl", lambda text: text.encode("utf-16-le"), "save it as UTF-8"),
        ("nccl", lambda text: gzip.compress(text.encode()), "compressed; pipe it in from zcat"),
        ("nccl", lambda text: lzma.compress(text.encode()), "compressed; pipe it in from xzcat"),
        ("kmsg", lambda text: gzip.compress(text.encode()), "compressed; unpack it with zcat"),
        ("kmsg", lambda text: bz2.compress(text.encode()), "compressed; unpack it with bzcat"),
        ("kmsg", lambda _: b"\x28\xb5\x2f\xfd\x20\x00\x01\x00\x00", "unpack it with zstdcat"),
    ],
)
def test_the_cause_is_named(read, kind, change, cause):
    assert cause in read(kind, change)[1]


def test_a_trial_prints_decimal_points_in_any_locale(muster):
    muster.environment["LC_ALL"] = "de_DE.UTF-8"
    muster.json("certify", *muster.site_test('echo "$LC_ALL,$LC_NUMERIC,$LC_CTYPE" > seen'))
    assert (muster.directory / "seen").read_text() == ",C,de_DE.UTF-8\n"
