"""What every benchmark needs: the reference folder, fair timing and a printed table."""

import os
import statistics
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

# Timings are for one core, so a search takes no spare cores unless it is told to.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"


def reference():
    """The folder that holds data/ and published/."""
    folder = os.environ.get("AUTOKERNEL_REFERENCE")
    if not folder:
        raise SystemExit("Set AUTOKERNEL_REFERENCE to the folder that holds data/ and published/.")
    return Path(folder)


def side_by_side(*jobs, repeats=5):
    """Median seconds and last result of each job, taken in turns on one thread after a warm-up."""
    results = [job() for job in jobs]
    seconds = [[] for _ in jobs]
    with threadpool_limits(1):
        for _ in range(repeats):
            for index, job in enumerate(jobs):
                start = time.perf_counter()
                results[index] = job()
                seconds[index].append(time.perf_counter() - start)
    return [(statistics.median(times), result) for times, result in zip(seconds, results, strict=True)]


def print_table(header, rows):
    """Print a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(str(cell) for cell in row) + " |", flush=True)
    print()


def timed(job):
    """The result of one run on one thread, and its CPU seconds."""
    with threadpool_limits(1):
        start = time.process_time()
        return job(), time.process_time() - start
