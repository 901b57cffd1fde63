"""What a user sees while waiting, and what Ctrl-C does. Messages go to the logger "autokernel"."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

log = logging.getLogger("autokernel")
_SECONDS_BETWEEN_LINES = 15.0

Show = Callable[[int, str], None]
"""Takes how much is done, and a line that says so."""


class _CompileNotice(event.Listener):
    """numba sends this event only for code that is not in its cache."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        function = started.data["dispatcher"]
        if not self.has_spoken and function.py_func.__module__.startswith("autokernel."):
            self.has_spoken = True
            log.warning(
                "Compiling the solvers for this machine, which can take 30 s. %s",
                "Later runs skip this."
                if function.stats.cache_path
                else "To keep the result, set NUMBA_CACHE_DIR to a folder that can be written.",
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


@contextmanager
def progress_display(wanted: bool | None, total: int | None = None) -> Iterator[Show]:
    """A bar on a terminal. Elsewhere, if it is `wanted`, a line now and then and one at the end."""
    if wanted is not False and sys.stderr and sys.stderr.isatty():
        with _bar(total) as show:
            yield show
        return
    shown, latest = time.monotonic(), ""

    def show_line(_: int, text: str) -> None:
        nonlocal shown, latest
        latest = text
        if wanted and time.monotonic() > shown + _SECONDS_BETWEEN_LINES:
            print(latest, file=sys.stderr)
            shown, latest = time.monotonic(), ""

    yield show_line
    if wanted and latest:
        print(latest, file=sys.stderr)


@contextmanager
def _bar(total: int | None) -> Iterator[Show]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.table import Column

    text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    columns = BarColumn(bar_width=16), TimeElapsedColumn(), text
    options: dict[str, Any] = {"transient": True, "expand": True, "redirect_stdout": False}
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=5, **options) as bar:
        task = bar.add_task("Starting", total=total)
        yield lambda done, line: bar.update(task, completed=done, description=line)


class _Presses:
    count = 0

    def __call__(self, *_: object) -> None:
        self.count += 1
        if self.count > 1:
            raise KeyboardInterrupt

    def check(self) -> None:
        if self.count:
            raise KeyboardInterrupt


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], None]]:
    """Gives a check that raises KeyboardInterrupt after a Ctrl-C. A second Ctrl-C raises at once.

    One that is raised inside numba's or LLVM's calls back to Python is lost, or becomes a SystemError.
    """
    handler = signal.getsignal(signal.SIGINT)
    presses = handler if isinstance(handler, _Presses) else _Presses()
    is_ours = handler is signal.default_int_handler and threading.current_thread() is threading.main_thread()
    if is_ours:
        signal.signal(signal.SIGINT, presses)
    try:
        yield presses.check
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, handler)
