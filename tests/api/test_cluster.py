"""A real Dask scheduler and real workers, each a process of its own on loopback."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import joblib
import pytest
from series import assert_same, deadly, monthly, noise, process_after

import autokernel as ak
from autokernel.search import dask_workers
from autokernel.search.dask_workers import DaskWorkers
from autokernel.search.workers import Task

distributed = pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        self.client = distributed.Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False)
        self.address = json.loads((folder / "scheduler.json").read_text())["address"]

    def start(self, *words):
        # Dask blames a task after one death here and not four, which is quicker and blames more innocents.
        settings = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0", "TMPDIR": str(self.folder)}
        settings["PYTHONPATH"] = str(Path(__file__).parents[1])
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *words, *LOOPBACK],
            cwd=self.folder,
            env=os.environ | settings,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def add_worker(self, *options):
        return self.start("worker", self.address, "--nthreads", "1", *options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        running.add_worker("--nworkers", "2")
        running.client.wait_for_workers(2, timeout=300)
        yield running


def tasks_run(cluster):
    return sum(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_an_address_a_client_and_joblib_s_backend_all_give_the_same_result(result, cluster):
    assert_same(result, ak.search(monthly(), scheduler=cluster.address))
    assert (before := tasks_run(cluster)) > 10
    with cluster.client.as_current(), joblib.parallel_config(backend="dask", client=cluster.client):
        assert_same(result, ak.search_many({"only": monthly()})["only"])
    assert tasks_run(cluster) > before and cluster.client.status == "running"


def test_a_worker_killed_during_a_search_changes_nothing(result, cluster):
    victim, before = min(cluster.client.run(os.getpid).values()), tasks_run(cluster)

    def kill():
        while tasks_run(cluster) < before + 8:
            time.sleep(0.01)
        os.kill(victim, signal.SIGKILL)

    (killer := threading.Thread(target=kill)).start()
    assert_same(result, ak.search(monthly(), scheduler=cluster.client))
    killer.join()


def test_a_series_that_always_kills_its_worker_stops_no_other(cluster):
    series = {"a": noise(20), "bad": deadly(), "b": 5 + noise(20), "c": 9 + noise(20)}
    results = ak.search_many(series, kernel="WN", scheduler=cluster.client)
    assert [round(result.best.mean) for result in results.values()] == [0, 5, 9]
    assert list(results.failures) == ["bad"] and "killed its worker" in results.failures["bad"]


def test_another_version_on_a_worker_is_named(cluster, monkeypatch):
    monkeypatch.setattr(ak, "__version__", "0.0.1")
    with pytest.raises(
        ak.InputError, match=r"worker at tcp://127.* has autokernel .* this client has 0\.0\.1"
    ):
        ak.search(noise(20), scheduler=cluster.address)


def test_workers_may_join_late_and_a_lost_scheduler_is_named(tmp_path, caplog):
    with Cluster(tmp_path) as late:
        with pytest.raises(ak.InputError, match="no workers for 0 s. Start one with: dask worker tcp://"):
            ak.search(noise(20), scheduler=late.address, wait=0)
        caplog.clear()
        threading.Timer(0.5, late.add_worker, ["--no-nanny"]).start()
        with caplog.at_level(logging.WARNING), DaskWorkers(late.address, wait=300) as workers:
            assert "has no workers. Waiting" in caplog.text
            late.add_worker("--no-nanny")
            issued, processes = [], {}

            def tasks():
                while len(set(processes.values())) < 2:
                    issued.append(len(issued))
                    yield Task(issued[-1], process_after)

            for label, process in workers.each(tasks(), 0.05):
                assert label not in processes
                processes[label] = process
            assert sorted(processes) == issued
            threading.Timer(0.2, late.scheduler.kill).start()
            with pytest.raises(ak.InputError, match="scheduler at tcp://127.* was lost"):
                list(workers.each([Task(None, time.sleep)], 300))


def test_a_missing_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(dask_workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ak.InputError, match="Cannot reach a Dask scheduler at tcp://127.0.0.1"):
            ak.search(noise(20), scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
