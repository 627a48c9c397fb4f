"""The `datasim` process: how it starts, and how it ends."""

import atexit
import gc
import io
import os
import signal
import sys
import traceback

from datasim.core.errors import DatasimError
from datasim.core.phrases import printable

BAD_INPUT = 2
OWN_FAULT = 70
"""Python's own status for a crash, 1, would read as a verdict."""
INTERRUPTED = 130
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not cost the user the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Libraries make many objects that last. Searching them for garbage is a third of a small run.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        _run()
    except DatasimError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except MemoryError:
        print("Error: The memory ran out. Use fewer rows or columns.", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception:
        traceback.print_exc()
        sys.exit(OWN_FAULT)


def _run() -> None:
    """After Ctrl-C it ends quietly, whichever error a library has made of the interruption."""
    is_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        # Raised in a callback or a finaliser, it would be printed and the run would go on.
        sys.unraisablehook = lambda _: os._exit(INTERRUPTED)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        from datasim.cli.app import app

        app(prog_name="datasim")
    finally:
        if is_interrupted:
            # An ordinary exit would wait for every thread to finish its chunk.
            os._exit(INTERRUPTED)
