"""One run of a chain, off the kernel's main thread."""

import threading
import time
from collections.abc import Callable

from datasim.core.errors import DatasimError
from datasim.core.events import Event, Progress, Run, finished
from datasim.core.workers import CancelledError, cancelled_by, stop_if_cancelled
from datasim.recipe.previews import StepDone
from datasim.report.report import Report
from datasim.verdict.resampling.checks import Check
from datasim_widgets import messages
from datasim_widgets.messages import Message

# Jupyter silently drops messages that come in a flood.
SECONDS_BETWEEN_PROGRESS = 0.1

Send = Callable[[Message, list[bytes]], None]


class Running:
    """Turns a run's events into messages tagged with its number, and keeps them for new views."""

    def __init__(self, number: int, run: Run[Report | None], send: Send) -> None:
        self.number = number
        self._send = send
        self._sent: list[tuple[Message, list[bytes]]] = []
        self._lock = threading.Lock()
        self._cancelled = threading.Event()
        self._report: Report | None = None
        self._last_progress = time.monotonic()
        self._thread = threading.Thread(target=self._work, args=(run,), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._cancelled.set()

    def report(self) -> Report | None:
        """Wait for the end of the run."""
        self._thread.join()
        return self._report

    def replay(self) -> None:
        with self._lock:
            for message, buffers in self._sent:
                self._send(message, buffers)

    def _work(self, run: Run[Report | None]) -> None:
        try:
            with cancelled_by(self._cancelled):
                self._report = finished(run, self._pass_on)
            self._post(messages.done_message(self._report))
        except CancelledError:
            self._post({"type": "stopped"})
        except DatasimError as error:
            self._post({"type": "failed", "problem": messages.problem_of(error)})
        except Exception as error:
            # A block declared in a cell can raise anything, and no cell is there to show it.
            text = " ".join([f"{type(error).__name__}: {error}.", *getattr(error, "__notes__", [])])
            self._post({"type": "failed", "problem": {"text": text, "position": None}})

    def _pass_on(self, event: Event) -> None:
        stop_if_cancelled()
        if isinstance(event, StepDone):
            self._post(*messages.picture_message(event))
        elif isinstance(event, Check):
            self._post(messages.check_message(event))
        elif isinstance(event, Progress):
            now = time.monotonic()
            if now - self._last_progress >= SECONDS_BETWEEN_PROGRESS:
                self._last_progress = now
                progress = {"type": "progress", "label": event.label, "share": float(event.share)}
                self._send(progress | {"run": self.number}, [])

    def _post(self, message: Message, buffers: list[bytes] | None = None) -> None:
        with self._lock:
            self._sent.append((message | {"run": self.number}, buffers or []))
            self._send(*self._sent[-1])
