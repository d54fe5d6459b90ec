"""What the machine under the tests did to them, as seen from outside the program under test."""

import subprocess
import tempfile
import time
from pathlib import Path

MOST_STOLEN = 0.03
LEAST_EVENNESS = 0.85
MOST_UNEVEN_SAMPLES = 10  # there are ten a second
CALM_SECONDS = 5
PATIENCE_SECONDS = 45


def cpu_ticks():
    """Those that a hypervisor gave to others, and all."""
    ticks = [int(field) for field in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[7], sum(ticks)


def watch(build, action):
    """Gives the action's result, and what disturbed the CPUs meanwhile, or None."""
    before = cpu_ticks()
    with tempfile.TemporaryFile("w+") as samples:
        with subprocess.Popen([build / "stand-ins/evenness"], stdout=samples) as sampler:
            try:
                result = action()
            finally:
                sampler.terminate()
        samples.seek(0)
        uneven = [share for share in map(float, samples) if share < LEAST_EVENNESS]
    stolen, ticks = (now - then for now, then in zip(cpu_ticks(), before))

    if stolen > MOST_STOLEN * ticks:
        return result, f"the hypervisor took {stolen / ticks:.0%} of the CPUs"
    if len(uneven) > MOST_UNEVEN_SAMPLES:
        return result, f"a CPU ran as low as {min(uneven):.0%} of another's speed"
    return result, None


def wait_for_calm(build):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        _, disturbance = watch(build, lambda: time.sleep(CALM_SECONDS))
        if not disturbance:
            return
