"""Letting several runs share their passes over stored data, as reading it is most of the cost."""

from collections.abc import Sequence
from typing import Any

from datasim.core.events import Progress, Run, within
from datasim.recipe.summaries import Request, serve


def together(runs: Sequence[Run[Any]]) -> Run[list[Any]]:
    """The result of each run. They advance in step, and each dataset is read once a round."""
    results, shares = dict.fromkeys(range(len(runs))), [0.0] * len(runs)
    active = dict(enumerate(runs))
    while active:
        requests: list[Request] = []
        for at, run in list(active.items()):
            try:
                while not isinstance(event := next(run), Request):
                    if isinstance(event, Progress):
                        shares[at] = event.share
                        event = Progress(event.label, sum(shares) / len(runs))
                    yield event
                requests.append(event)
            except StopIteration as stop:
                results[at] = stop.value
                del active[at]
        done = sum(shares) / len(runs)
        for data in dict.fromkeys(request.data for request in requests):
            alike = [request for request in requests if request.data is data]
            yield from within(serve(alike), f"reading {data.name}", done, done)
    return list(results.values())
