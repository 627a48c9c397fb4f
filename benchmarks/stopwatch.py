"""Timing the builder in the page: from a user's event to the first frame that shows the answer."""

import time

import psutil
from playwright.sync_api import expect

from browsing import Lab

Goals = dict[str, tuple[str, int]]
"""What is waited for, by name: a selector, and how many elements it must find."""
Seconds = dict[str, float]

LOOK_SECONDS = 0.1
STOPWATCH = """([event, goals]) => {
  window.times = new Promise((resolve) => {
    document.addEventListener(event, ({ timeStamp }) => {
      const times = goals.map(() => null);
      const look = () => {
        goals.forEach(([selector, count], at) => {
          const isShown = document.querySelectorAll(selector).length === count;
          if (isShown) times[at] ??= (performance.now() - timeStamp) / 1000;
        });
        times.includes(null) ? requestAnimationFrame(look) : resolve(times);
      };
      requestAnimationFrame(look);
    }, { capture: true, once: true });
  });
}"""


def dropped(lab: Lab, name: str, slot: int, goals: Goals) -> Seconds:
    lab.find(".ds-search").fill(name)
    lab.carry(lab.block(name), slot)
    times = _timed(lab, "drop", goals, lab.page.mouse.up)
    lab.settle()
    return times


def clicked(lab: Lab, button: str, goals: Goals) -> Seconds:
    return _timed(lab, "click", goals, lab.button(button).click)


def stopped(lab: Lab, job: str, kernel: psutil.Process) -> float:
    """Until the page says so and the kernel is idle."""
    expect(lab.find(f"[data-job={job}]")).to_have_attribute("data-state", "running")
    lab.page.wait_for_timeout(300)
    (shown,) = clicked(lab, "Stop", {job: (f"[data-job={job}][data-state=stopped]", 1)}).values()
    start = time.perf_counter()
    while kernel.cpu_percent(interval=LOOK_SECONDS) > 0:
        pass
    return shown + time.perf_counter() - start - LOOK_SECONDS


def _timed(lab: Lab, event: str, goals: Goals, act) -> Seconds:
    lab.page.evaluate(STOPWATCH, [event, list(goals.values())])
    act()
    return dict(zip(goals, lab.page.evaluate("window.times"), strict=True))
