"""Runs each cmocka case, built with ASan and UBSan, as a test of its own."""

import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parent.parent / "build/sanitized/unit"
CASES = [
    (source.stem, case)
    for source in sorted(HERE.glob("*_test.c"))
    for case in re.findall(r"UNIT\((\w+)\)", source.read_text())
]


@pytest.mark.parametrize(("program", "case"), CASES)
def test_unit(program, case, tmp_path):
    result = subprocess.run(
        [PROGRAMS / program, case],
        capture_output=True,
        text=True,
        errors="replace",
        cwd=tmp_path,
        check=False,
    )
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    assert "[  PASSED  ] 1 test(s)." in output
