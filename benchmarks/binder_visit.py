"""A student's visit to what binder/ builds: all five lessons in Chromium, and their memory.

    python benchmarks/binder_visit.py CHECKOUT ENVIRONMENT [FOLDER_FOR_SCREENSHOTS]

`binder/postBuild` must have run in CHECKOUT, with the conda ENVIRONMENT active.
"""

import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import expect

from browsing import OFFLINE, Lab, chromium
from processes import watching


@contextmanager
def binder_server(checkout: Path, environment: Path):
    token = secrets.token_hex()
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables |= {"PATH": f"{environment}/bin:{os.defpath}", "JUPYTER_TOKEN": token}
    command = ["bash", "binder/start", "jupyter", "lab", "--no-browser", "--ip=127.0.0.1", *OFFLINE]
    command += ["--allow-root"] if os.geteuid() == 0 else []
    process = psutil.Popen(command, cwd=checkout, env=variables, stderr=subprocess.DEVNULL)
    try:
        while not (ports := [c.laddr.port for c in process.net_connections() if not c.raddr]):
            time.sleep(0.2)
        yield process, {"url": f"http://127.0.0.1:{ports[0]}/", "token": token}
    finally:
        process.terminate()
        process.wait(60)


def bytes_held(server: psutil.Process) -> int:
    """Shared pages count once, as they do against a container's limit."""
    family = [server, *server.children(recursive=True)]
    return sum(process.memory_full_info().pss for process in family)


def work_through(lab: Lab) -> None:
    lab.settle()
    notebook = lab.page.locator(".jp-Notebook:visible")
    notebook.locator("h1").click()
    lab.command("Run All Cells")
    time.sleep(1)
    lab.await_kernel()
    expect(notebook.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    expect(notebook.get_by_text("Your turn.").last).to_be_attached()


def main(checkout: str, environment: str, screenshots: str = "") -> None:
    compiled = set(Path(environment).rglob("*.nbc"))
    with (
        binder_server(Path(checkout), Path(environment)) as (server, address),
        chromium() as browser,
        watching(lambda: bytes_held(server), every=0.2) as megabytes,
    ):
        lab = Lab(browser, address)
        lab.open()
        expect(lab.page.get_by_role("heading", name="1. Rank and axes")).to_be_visible()
        for lesson in range(1, 6):
            work_through(lab)
            print(f"lesson {lesson}: peak so far {max(megabytes):,.0f} MB", flush=True)
            if screenshots:
                lab.page.screenshot(path=Path(screenshots, f"lesson-{lesson}.png"))
            if lesson < 5:
                link = lab.page.locator(f".jp-Notebook:visible a[href*='{lesson + 1}-']")
                link.click()
                expect(lab.page.locator("h1:visible", has_text=f"{lesson + 1}. ")).to_be_visible()
    fresh = set(Path(environment).rglob("*.nbc")) - compiled
    print(f"kernels compiled during the visit: {len(fresh)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
