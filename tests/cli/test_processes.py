"""What only a real process shows: imports, signals, pipes and a read-only install."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from series import monthly

import autokernel as ak

COMMAND = [sys.executable, "-m", "autokernel"]


def start(line, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *line.split()], text=True, **pipes, **options)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def has_fits(folder):
    return lambda: (log := Path(folder, "fits.jsonl")).exists() and log.stat().st_size > 3000


def test_help_imports_no_numerical_library():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert ran.returncode == 0 and "forecast" in ran.stdout and "numpy" not in ran.stderr


def test_standard_input_works_and_a_closed_pipe_is_quiet():
    process = start("inspect - --csv --quiet")
    process.stdin.write("".join(f"{row},{row % 7}\n" for row in range(50_000)))
    process.stdin.close()
    assert process.stdout.readline() == "ds,y\n"
    process.stdout.close()
    assert process.stderr.read() == "" and process.wait() in (0, 141)


def test_ctrl_c_gives_the_best_model_so_far(run):
    process = start("forecast --example co2 --effort thorough --horizon 2 --checkpoint work")
    wait_for(has_fits("work"), process)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate()
    assert process.returncode == 0 and out.count("\n") == 3 and "The search was interrupted" in err


def test_a_killed_search_resumes_and_gives_the_same_forecast(run):
    line = "forecast --example co2 --horizon 2"
    process = start(f"{line} --checkpoint work")
    wait_for(has_fits("work"), process)
    process.kill()
    assert process.communicate()[0] == ""
    assert run(line, "--checkpoint", "work").out == run(line).out
    keys = [fit[:26] for fit in Path("work/fits.jsonl").read_text().splitlines() if fit.endswith("]")]
    assert len(set(keys)) == len(keys)


def test_a_killed_run_on_many_series_leaves_no_worker_and_resumes(run):
    frame = pd.concat([monthly(30, seed).assign(store=f"s{seed}") for seed in range(24)])
    frame.to_csv("many.csv", index=False)
    line = "forecast many.csv --id store --horizon 2 --effort quick"
    process = start(f"{line} --checkpoint work --jobs 2")
    wait_for(lambda: any(Path("work/finished").glob("*.json")), process)
    process.kill()
    assert process.communicate(timeout=60)[0] == ""  # A worker that lived on would hold the pipes open.
    done = {path: path.stat().st_mtime_ns for path in Path("work/finished").glob("*.json")}
    assert run(line, "--checkpoint", "work").out == run(line).out
    assert 0 < len(done) < 24 and all(path.stat().st_mtime_ns == then for path, then in done.items())


def test_with_nowhere_to_write_it_starts_and_says_that_it_is_compiling(run):
    package = shutil.copytree(
        Path(ak.__file__).parent, "autokernel", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in [path.parent for path in Path(package).rglob("__init__.py")]:
        (folder / "__pycache__").touch()  # Unlike a permission, a file in the way stops root too.
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG", "MPL"))}
    process = start("report months.csv", env=kept | {"HOME": os.devnull})
    notice = process.stderr.readline()
    process.kill()
    process.communicate()
    assert "Compiling" in notice and "NUMBA_CACHE_DIR" in notice
