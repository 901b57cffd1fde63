"""Where tasks run: in this process, or on joblib's workers. A task that kills its worker stops no other."""

from __future__ import annotations

import contextlib
import itertools
import logging
import multiprocessing
import os
import pickle
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numba.core import event

from autokernel.inference import Inputs, Problem, maximise
from autokernel.inference.threads import one_thread
from autokernel.kernels import WN, Matern12

_WORTH_STARTING = 5.0
"""Seconds of work after which spare cores are called in. Starting a worker costs one or two."""


class Task(NamedTuple):
    """`call` takes the value that all the tasks share. It must be safe to repeat, and never give None."""

    label: Any
    call: Callable[[Any], Any]


Attempt = Generator[tuple[Any, Any], None, list[Task]]
"""Yields labels and results, and returns the tasks that were lost with a worker."""


class Workers:
    """This process alone."""

    @property
    def count(self) -> int:
        return 1

    def each(self, tasks: Iterable[Task], shared: Any) -> Iterator[tuple[Any, Any]]:
        """Each label once, with its result, as they finish. Only a few tasks are taken ahead of the workers.

        The result is None for a task that kills its worker. A death takes innocent tasks with it, so each
        lost task gets another try on its own.
        """
        waiting = iter(tasks)
        while suspects := (yield from self.attempt(waiting, shared)):
            for task in suspects:
                if (yield from self.attempt(iter([task]), shared)):
                    yield task.label, None

    def attempt(self, tasks: Iterator[Task], shared: Any) -> Attempt:
        for task in tasks:
            yield task.label, task.call(shared)
        return []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


class Parcel:
    """A value that is pickled once, and unpickled once by each worker, which so keeps what it has cached."""

    def __init__(self, value: Any) -> None:
        self.value = value

    @cached_property
    def packed(self) -> bytes:
        return pickle.dumps(self.value)

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, (self.packed,)


@lru_cache(maxsize=2)
def unpack(packed: bytes) -> Parcel:
    return Parcel(pickle.loads(packed))


def run_task(number: int, call: Callable[[Any], Any], parcel: Parcel) -> tuple[int, Any]:
    with one_thread():
        return number, call(parcel.value)


class JoblibWorkers(Workers):
    """The backend is the one that the user has set with `joblib.parallel_config`, or else processes."""

    def __init__(self, n_jobs: int | None) -> None:
        import joblib

        self.backend, self.n_jobs = joblib.parallel.get_active_backend()[0], joblib.effective_n_jobs(n_jobs)
        self._parcel = Parcel(None)

    @property
    def count(self) -> int:
        return self.n_jobs

    def attempt(self, tasks: Iterator[Task], shared: Any) -> Attempt:
        from joblib import delayed
        from joblib.externals.loky import BrokenProcessPool

        if self._parcel.value is not shared:
            self._parcel = Parcel(shared)
        pending: dict[int, Task] = {}

        def calls() -> Iterator[Any]:
            for number, task in enumerate(tasks):
                pending[number] = task
                yield delayed(run_task)(number, task.call, self._parcel)

        try:
            for number, result in self._results(calls()):
                yield pending.pop(number).label, result
        except BrokenProcessPool:
            return list(pending.values())
        return []

    def _results(self, calls: Iterator[Any]) -> Iterator[tuple[int, Any]]:
        from joblib import Parallel
        from joblib.parallel import LokyBackend

        options = {"n_jobs": self.n_jobs, "backend": self.backend, "batch_size": 1}
        if isinstance(self.backend, LokyBackend) and not self.backend.backend_kwargs.get("initializer"):
            options |= {"initializer": _serve, "initargs": (os.getpid(),)}
        if not self.backend.supports_return_generator:
            with Parallel(**options) as parallel:
                while some := list(itertools.islice(calls, 16 * self.n_jobs)):
                    yield from parallel(some)
            return
        results = Parallel(return_as="generator_unordered", **options)(calls)
        try:
            while result := next(results, None):
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of stopping early.
                results.close()


def _serve(client: int) -> None:
    """A worker leaves Ctrl-C and messages to its client, and does not outlive a client that is killed."""

    def watch() -> None:
        while os.getppid() == client:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.getLogger("autokernel").disabled = True
    if os.getppid() == client:  # Some launchers stand between the two.
        threading.Thread(target=watch, daemon=True).start()


def warm_up(_: object = None) -> bool:
    """Load the compiled solver, or compile it."""
    times = np.linspace(0, 1, 400)
    maximise(Matern12(sd=1, lengthscale=1) + WN(sd=1), Problem(Inputs(times), np.sin(times)), steps=1)
    return True


class SpareCores(Workers):
    """Works here. If the job proves long, it starts workers in the background and then hands over."""

    def __init__(self, n_jobs: int) -> None:
        self._n_jobs, self._spent = n_jobs, 0.0
        self._starting: JoblibWorkers | None = None
        self._ready: JoblibWorkers | None = None

    @property
    def count(self) -> int:
        return self._ready.count if self._ready else 1

    def attempt(self, tasks: Iterator[Task], shared: Any) -> Attempt:
        for task in tasks:
            if self._ready:
                return (yield from self._ready.attempt(itertools.chain([task], tasks), shared))
            began = time.perf_counter()
            with event.install_recorder("numba:compile") as compilations:
                result = task.call(shared)
            self._spent += 0.0 if compilations.buffer else time.perf_counter() - began
            if self._spent > _WORTH_STARTING and not self._starting:
                self._starting = JoblibWorkers(self._n_jobs)
                threading.Thread(target=self._start, args=[self._starting], daemon=True).start()
            yield task.label, result
        return []

    def _start(self, workers: JoblibWorkers) -> None:
        with contextlib.suppress(Exception):  # Where workers cannot start, the job goes on here.
            outcomes = list(workers.attempt(iter([Task(None, warm_up)] * workers.count), None))
            self._ready = workers if len(outcomes) == workers.count else None

    def __exit__(self, *_: object) -> None:
        if self._starting and not self._ready:  # Python would wait for them before it exits.
            with contextlib.suppress(AttributeError):  # They may have just come up, or failed to.
                self._starting.backend.abort_everything(ensure_ready=False)


def choose_workers(n_jobs: int | None, scheduler: Any, wait: float, most: int, is_long: bool) -> Workers:
    """The user's choice, or up to `most` cores: at once if the job `is_long`, or else once it proves so."""
    if scheduler is None and n_jobs == 1:
        return Workers()
    import joblib

    backend, configured = joblib.parallel.get_active_backend()
    # joblib's own Dask backend hangs on a task that kills its worker, so its client is used directly.
    if scheduler is not None or type(backend).__name__ == "DaskDistributedBackend":
        from autokernel.search.dask_workers import DaskWorkers

        return DaskWorkers(backend.client if scheduler is None else scheduler, wait)
    if n_jobs is None and configured is None and isinstance(backend, joblib.parallel.LokyBackend):
        is_nested = (
            multiprocessing.parent_process() or threading.current_thread() is not threading.main_thread()
        )
        n_jobs = 1 if is_nested else max(min(most, joblib.cpu_count()), 1)
        if n_jobs > 1 and not is_long:
            return SpareCores(n_jobs)
    workers = JoblibWorkers(n_jobs)
    return workers if workers.count > 1 else Workers()
