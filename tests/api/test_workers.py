"""Local workers, and checkpoints within one search."""

import operator
import os
from functools import partial

import joblib
import pytest
from series import assert_same, deadly, monthly, noise, process_after

import autokernel as ak
from autokernel.search import SearchOptions, evaluator, search, workers
from autokernel.search.workers import JoblibWorkers, SpareCores, Task, Workers, choose_workers


@pytest.fixture
def fits(monkeypatch):
    """The candidates that are fitted in this process."""
    seen, run_heat = [], evaluator.run_heat
    monkeypatch.setattr(evaluator, "run_heat", lambda *task: seen.append(task[0]) or run_heat(*task))
    return seen


def test_two_processes_give_the_same_result(result, fits):
    assert_same(result, ak.search(monthly(), n_jobs=2))
    assert len(fits) < len(result.graph) / 2


def test_eight_workers_of_the_user_s_backend_give_the_same_result(result):
    class Counting(joblib.parallel.ThreadingBackend):
        batches = 0

        def submit(self, *arguments, **options):
            Counting.batches += 1
            return super().submit(*arguments, **options)

    with joblib.parallel_config(backend=Counting(), n_jobs=8):
        assert_same(result, ak.search(monthly()))
    assert Counting.batches > 8


def test_a_backend_that_cannot_stream_still_works():
    class Whole(joblib.parallel.ThreadingBackend):
        supports_return_generator = False

    with joblib.parallel_config(backend=Whole(), n_jobs=2):
        tasks = (Task(number, partial(operator.add, number)) for number in range(70))
        assert dict(JoblibWorkers(None).each(tasks, 1)) == {number: number + 1 for number in range(70)}


def test_a_series_that_always_kills_its_worker_stops_no_other():
    series = {"a": noise(20), "bad": deadly(), "b": 5 + noise(20), "c": 9 + noise(20)}
    results = ak.search_many(series, kernel="WN", n_jobs=2)
    assert [round(result.best.mean) for result in results.values()] == [0, 5, 9]
    assert list(results.failures) == ["bad"] and "killed its worker" in results.failures["bad"]


def test_only_the_fit_that_kills_its_worker_fails(result):
    class Fragile(Workers):
        count = 2

        def attempt(self, tasks, shared):
            for task in tasks:
                if any("Lin" in candidate.name for candidate in task.call.args[0]):
                    return [task]
                yield task.label, task.call(shared)
            return []

    outcome = search(result.dataset, SearchOptions(effort="quick"), evaluator.Evaluator(Fragile()))
    killed = {step.name for step in outcome.steps if step.failure == "the fit killed its worker"}
    assert killed and killed == {step.name for step in outcome.steps if "Lin" in step.name}
    assert "Per" in outcome.best.kernel.structure


def test_the_default_starts_no_process_for_a_small_job(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    monkeypatch.setattr(workers, "JoblibWorkers", None)
    assert isinstance(choose_workers(None, None, 0, most=8, is_long=False), SpareCores)
    assert len(ak.search_many([noise(12), noise(12)], effort="quick")) == 2


def test_the_user_s_single_job_is_respected(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    with joblib.parallel_config(n_jobs=1):
        assert type(choose_workers(None, None, 0, most=8, is_long=True)) is Workers


def test_a_long_job_is_handed_to_spare_cores_with_nothing_lost(monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_STARTING", 0.0)
    issued, processes = [], {}

    def tasks():
        while len(set(processes.values())) < 2 and len(issued) < 6000:
            issued.append(len(issued))
            yield Task(issued[-1], process_after)

    with SpareCores(2) as spare:
        for label, process in spare.each(tasks(), 0.02):
            assert label not in processes
            processes[label] = process
    assert sorted(processes) == issued and processes[0] == os.getpid() and len(set(processes.values())) > 1


def test_a_search_resumes_from_its_checkpoint_and_repeats_no_fit(result, fits, tmp_path):
    assert_same(result, ak.search(monthly(), checkpoint=tmp_path))
    every, log = len(fits), tmp_path / "fits.jsonl"
    text = log.read_text()
    log.write_text(kept := text[: len(text) // 2].rstrip("]\n"))
    fits.clear()
    assert_same(result, ak.search(monthly(), checkpoint=tmp_path, time_limit=1000))
    assert len(fits) == every - kept.count("]\n")
    fits.clear()
    assert_same(result, ak.search(monthly().iloc[::-1], checkpoint=tmp_path))
    assert not fits


def test_a_checkpoint_of_other_data_or_options_is_refused(tmp_path):
    ak.search(noise(12), effort="quick", checkpoint=tmp_path)
    with pytest.raises(ak.InputError, match="other data"):
        ak.search(noise(12, seed=1), effort="quick", checkpoint=tmp_path)
    with pytest.raises(ak.InputError, match=r"other options \(effort, mean\)"):
        ak.search(noise(12), mean="zero", checkpoint=tmp_path)
    with pytest.raises(ak.InputError, match="other data"):
        ak.search_many([noise(12)], effort="quick", checkpoint=tmp_path)
