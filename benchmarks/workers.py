"""What workers gain and cost.

python -m benchmarks.workers many [--series N]     two workers against one, on the M3 monthly series
python -m benchmarks.workers search [--rows N]     the same, on single thorough searches
python -m benchmarks.workers memory [--series N]   the client's memory for N series, and for a tenth of them
python -m benchmarks.workers cost [--series N]     the client's and the scheduler's CPU time for each task
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor

import autokernel as ak
from autokernel import cli
from benchmarks.common import print_table, reference

RUNS = ("One worker", 1), ("Two workers, with starting them", 2), ("Two workers, already running", 2)
THOUSAND_ROWS = "05-temperature", "06-internet", "12-births"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def m3_file(folder, count):
    rows = pd.read_csv(reference() / "data/forecasting/m3_monthly.csv.gz")
    names = rows["unique_id"].unique()
    chosen = names[np.linspace(0, len(names) - 1, min(count, len(names))).astype(int)]
    rows = rows[rows["unique_id"].isin(chosen) & (rows["split"] == "train")]
    rows[["unique_id", "ds", "y"]].to_csv(path := folder / "m3.csv", index=False)
    return str(path), len(chosen)


def planted(rows):
    """A trend, two cycles, a step, a drift and noise."""
    rng, t = np.random.default_rng(0), np.arange(rows)
    cycles = np.sin(2 * np.pi * t / 50) + 0.6 * np.sin(2 * np.pi * t / 13.7)
    return (
        0.01 * t
        + cycles
        + 2 * (t > 0.6 * rows)
        + rng.normal(0, 0.05, rows).cumsum()
        + rng.normal(0, 0.3, rows)
    )


def race(label, job, runs):
    ak.search(planted(200), effort="quick").forecast(1)
    table, first = [], None
    for name, jobs in runs:
        began = time.perf_counter()
        result = job(jobs)
        seconds = time.perf_counter() - began
        first = first or (seconds, result)
        table.append(
            [name, f"{seconds:.1f} s", f"{first[0] / seconds:.2f}", "yes" if result == first[1] else "NO"]
        )
    print_table([label, "Time", "Speed-up", "Same result"], table)


def many(folder, size):
    path, count = m3_file(folder, size.series or 714)

    def job(jobs):
        output = folder / "forecast.csv"
        cli.run(["forecast", path, *f"--id unique_id --horizon 18 -q --jobs {jobs} -o".split(), str(output)])
        return output.read_text()

    race(f"{count} M3 monthly series", job, RUNS[:2])


def search(_, size):
    def job(source, jobs):
        return ak.search(source, effort="thorough", n_jobs=jobs, progress=False).outcome.steps

    sources = {f"{size.rows:,} planted points": planted(size.rows)}
    sources |= {name: reference() / f"data/tsdl/{name}.csv" for name in THOUSAND_ROWS}
    for name, source in sources.items():
        race(f"One thorough search: {name}", partial(job, source), RUNS)
        get_reusable_executor(reuse=True).shutdown()


def memory(folder, size):
    """A kernel is fitted in place of a search, which takes longer and leaves the client the same work."""
    code = "import resource as r, sys; from autokernel import cli; cli.run(sys.argv[1:]); "
    code += "print(r.getrusage(r.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10))"
    table, most = [], size.series or 10_000
    for count in (most // 10, most):
        months = pd.date_range("2020-01-01", periods=36, freq="MS")
        rows = pd.MultiIndex.from_product([range(count), months], names=["id", "ds"]).to_frame(index=False)
        rows["y"] = np.random.default_rng(0).normal(100, 5, len(rows)).round(1)
        rows.to_csv(folder / "rows.csv", index=False)
        line = "forecast rows.csv --id id --kernel WN --horizon 18 --jobs 2 -q -o forecast.csv"
        peak = subprocess.check_output([sys.executable, "-c", code, *line.split()], cwd=folder)
        assert len(pd.read_csv(folder / "forecast.csv")) == 18 * count
        sizes = [(folder / name).stat().st_size / 2**20 for name in ("rows.csv", "forecast.csv")]
        table.append([f"{count:,}", *(f"{megabytes:.0f} MB" for megabytes in (*sizes, float(peak)))])
    print_table(["Series", "Input", "Output", "The client's peak memory"], table)


@contextmanager
def cluster(folder):
    """A scheduler and two workers on loopback, each in a process of its own."""
    from distributed import Client

    found_at = ["--scheduler-file", str(folder / "scheduler.json")]
    with ExitStack() as stack:
        for words in (["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2):
            command = [sys.executable, "-m", "dask", *words, *found_at, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        client = stack.enter_context(Client(scheduler_file=found_at[1]))
        client.wait_for_workers(2)
        yield client


def cost(folder, size):
    """What each process spends while it is idle is taken off."""
    path, count = m3_file(folder, size.series or 60)
    line = [
        "forecast",
        path,
        "--id",
        "unique_id",
        "--horizon",
        "18",
        "-q",
        "-o",
        str(folder / "forecast.csv"),
    ]
    with cluster(folder) as client:

        def spent():
            tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
            others = client.run_on_scheduler(time.process_time), sum(client.run(time.process_time).values())
            return np.array([sum(tasks.values()), time.process_time(), *others])

        jobs = {
            f"{count} M3 monthly series": lambda: cli.run([*line, "--scheduler", client.scheduler.address]),
            f"One thorough search of {size.rows:,} points": lambda: ak.search(
                planted(size.rows), effort="thorough", scheduler=client
            ),
        }
        ak.search(planted(200), effort="quick", scheduler=client)
        ak.search_many([planted(50)] * 6, effort="quick", scheduler=client).forecast(1)

        def cost_of(job):
            before, began = spent(), time.perf_counter()
            job()
            return spent() - before, time.perf_counter() - began

        idle, table = np.divide(*cost_of(lambda: time.sleep(5))), []
        for label, job in jobs.items():
            total, seconds = cost_of(job)
            tasks, ours, scheduler, workers = total - idle * seconds
            each = [f"{1000 * seconds / tasks:.1f} ms" for seconds in (ours, scheduler, workers)]
            table.append([label, f"{tasks:.0f}", *each, f"{workers / max(ours, scheduler):.0f}"])
    print_table(["Job", "Tasks", "Client", "Scheduler", "Worker", "Workers kept busy (estimate)"], table)


def main():
    parts = {part.__name__: part for part in (many, search, memory, cost)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--series", type=int)
    parser.add_argument("--rows", type=int, default=1000)
    size = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[size.part](Path(folder), size)


if __name__ == "__main__":
    main()
