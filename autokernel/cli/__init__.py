"""The command line. Results go to standard output, and progress and notes to standard error."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from autokernel.cli.arguments import parser
from autokernel.errors import InputError

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    # These print what no user can act on: advice on a font cache, and tracebacks of a lost connection.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    for name in ("distributed.client", "distributed.utils"):
        logging.getLogger(name).disabled = True
    sys.exit(run(sys.argv[1:]))


def run(words: Sequence[str]) -> int:
    """Carry out a command line, and give its exit status."""
    try:
        arguments = parser().parse_args(words or ["--help"])
        arguments.words = list(words)
        log = logging.getLogger("autokernel")
        log.setLevel(logging.ERROR if arguments.quiet else logging.WARNING)
        log.addHandler(logging.lastResort)  # type: ignore[arg-type]
        from autokernel.cli.commands import carry_out

        status = carry_out(arguments)
        sys.stdout.flush()
    except InputError as error:
        print(f"autokernel: {error}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("autokernel: There is not enough memory for this data.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("autokernel: Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.
        return PIPE_CLOSED
    return status
