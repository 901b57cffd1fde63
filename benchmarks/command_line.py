"""How long the commands take from a shell, on the very first run and after it.

python -m benchmarks.command_line. The first run has empty caches for numba and matplotlib.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.common import print_table

BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}
"""An installed package has its bytecode."""
REPORT = "report --example airline"
LINES = (
    "--help",
    "inspect --example airline",
    "forecast --example airline --horizon 12",
    REPORT,
    "report --example co2",
)


def run(line, folder):
    """Wall seconds, CPU seconds, and what was printed to standard error."""
    caches = {name: os.path.join(folder, name) for name in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")}
    began, cpu = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, "-m", "autokernel", *line.split()]
    ran = subprocess.run(
        command, cwd=folder, env=os.environ | caches | BYTECODE, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - began, sum(os.times()[2:4]) - cpu, ran.stderr


def main():
    with tempfile.TemporaryDirectory() as folder:
        wall, cpu, said = run(REPORT, folder)
        assert "Compiling" in said
        table = [[f"`autokernel {REPORT}`, the very first run", f"{wall:.2f} s", f"{cpu:.2f} s"]]
        for line in LINES:
            runs = [run(line, folder)[:2] for _ in range(3)]
            medians = (f"{statistics.median(seconds):.2f} s" for seconds in zip(*runs, strict=True))
            table.append([f"`autokernel {line}`", *medians])
    print_table(["Command", "Wall time", "CPU time"], table)


if __name__ == "__main__":
    main()
