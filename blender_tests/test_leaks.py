"""A short run of benchmarks/leaks.py."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_rounds_of_check_mend_and_undo_leave_nothing_behind():
    script = Path(__file__).parents[1] / "benchmarks" / "leaks.py"
    command = [sys.executable, script, "--rounds", "20"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
