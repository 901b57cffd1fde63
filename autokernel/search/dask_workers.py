"""Running tasks on a Dask cluster. Workers get their data from the client, so they need no shared files."""

import importlib
import logging
import pickle
import queue
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from autokernel.errors import InputError
from autokernel.search.workers import Attempt, Task, Workers, warm_up

_PACKAGES = ("autokernel", "numba", "numpy", "pandas", "scipy")
"""Those that decide a result, or how its data is pickled."""
_CONNECT_SECONDS = 10
_FETCH_SECONDS = 60
_LOOK_SECONDS = 1.0
log = logging.getLogger("autokernel")


class DaskWorkers(Workers):
    """`scheduler` is an address or a `Client`. With no worker for `wait` seconds, it gives up."""

    def __init__(self, scheduler: Any, wait: float) -> None:
        self._is_ours = isinstance(scheduler, str)
        self.client, self.wait = _connect(scheduler), wait
        self._address = self.client.scheduler.address
        self._threads, self._looked = 0, 0.0
        self._empty_since: float | None = None
        self._shared: tuple[Any, Any] | None = None
        self._runner = _runner({name: importlib.import_module(name).__version__ for name in _PACKAGES})

    @property
    def count(self) -> int:
        return max(self._threads, 2)  # Even one remote worker is not this process.

    def __enter__(self) -> "DaskWorkers":
        """Wait for a worker before any clock starts. An adaptive cluster grows only if sent a task."""
        try:
            list(self.attempt(iter([Task(None, warm_up)]), None))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._shared = None
        if self._is_ours:
            self.client.close()

    def attempt(self, tasks: Iterator[Task], shared: Any) -> Attempt:
        from distributed import KilledWorker

        pending: dict[Any, Task] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        lost: list[Task] = []
        try:
            while True:
                self._look()
                while len(pending) < 2 * self.count and (task := next(tasks, None)):
                    future = self._submit(self._runner, pickle.dumps(task.call), self._share(shared))
                    pending[future] = task
                    future.add_done_callback(finished.put)
                if not pending:
                    return lost
                try:
                    future = finished.get(timeout=_LOOK_SECONDS)
                    result = self._fetch(future)
                except queue.Empty:
                    pass
                except KilledWorker:
                    lost.append(pending.pop(future))
                    self._shared = None  # Dask may have blamed that task too.
                except TimeoutError:  # Its worker died with the result, which Dask now computes again.
                    future.add_done_callback(finished.put)
                else:
                    yield pending.pop(future).label, result
        finally:
            if pending and self.client.status == "running":
                self.client.cancel(list(pending))

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self._check_scheduler()
        with warnings.catch_warnings(action="ignore"):  # Of a long series, as a "large graph".
            return self.client.submit(function, *arguments, key=f"autokernel-{uuid.uuid4().hex}")

    def _share(self, shared: Any) -> Any:
        """A task and not scattered data, because Dask can rebuild only the first if its worker dies."""
        if self._shared is None or self._shared[0] is not shared:
            self._shared = shared, self._submit(bytes, pickle.dumps(shared))
        return self._shared[1]

    def _fetch(self, future: Any) -> Any:
        try:
            mismatch, result = future.result(timeout=_FETCH_SECONDS)
        except CancelledError:
            raise InputError(
                f"The scheduler at {self._address} was lost, or it cancelled the work."
            ) from None
        if mismatch:
            raise InputError(mismatch)
        return pickle.loads(result)

    def _check_scheduler(self) -> None:
        if self.client.status != "running":
            raise InputError(f"The connection to the scheduler at {self._address} was lost.")

    def _look(self) -> None:
        """Count the workers, who may come and go."""
        if (now := time.monotonic()) < self._looked + _LOOK_SECONDS:
            return
        self._check_scheduler()
        try:
            self._threads, self._looked = sum(self.client.nthreads().values()), now
        except OSError as error:
            raise InputError(f"The connection to the scheduler at {self._address} was lost.") from error
        remedy = f"Start one with: dask worker {self._address} --nthreads 1"
        if self._threads:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = now
            log.warning("The scheduler has no workers. Waiting up to %g s. %s", self.wait, remedy)
        elif now > self._empty_since + self.wait:
            raise InputError(f"The scheduler had no workers for {self.wait:g} s. {remedy}")


def _connect(scheduler: Any) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install the extra: pip install '.[cluster]'") from None
    if isinstance(scheduler, Client):
        if scheduler.status != "running":
            raise InputError("The Dask client is closed.")
        return scheduler
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise InputError(f"The scheduler must be an address or a Dask Client, not {scheduler!r}.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Of versions, which each task checks.
            return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {cause}.") from error


def _runner(versions: dict[str, str]) -> Callable[[bytes, bytes], tuple[str | None, bytes]]:
    """Dask sends a nested function whole, so this one can run on a worker that lacks the package."""

    def run(call: bytes, shared: bytes) -> tuple[str | None, bytes]:
        from distributed import get_worker

        for name, wanted in versions.items():
            try:
                found = f"{name} {importlib.import_module(name).__version__}"
            except ImportError:
                found = f"no {name}"
            if found != f"{name} {wanted}":
                return (
                    f"The worker at {get_worker().address} has {found}, but this client has {wanted}. "
                    "Install the same version on both."
                ), b""
        from autokernel.search.workers import run_task, unpack

        return None, pickle.dumps(run_task(0, pickle.loads(call), unpack(shared))[1])

    return run
