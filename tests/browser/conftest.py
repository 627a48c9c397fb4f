"""A real JupyterLab, started by `datasim lab`, in Chromium."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from browser.lab import Lab

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False}
}
OFFLINE = [
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        path = (
            os.environ.get("CHROMIUM")
            or shutil.which("chromium")
            or shutil.which("chromium-browser")
        )
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def server(tmp_path):
    """The address of a fresh server that sees none of the user's own Jupyter settings."""
    for name, settings in SETTINGS.items():
        file = tmp_path / "settings" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings))
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    environment = os.environ | {key: str(tmp_path / name) for key, name in folders.items()}
    environment["JUPYTER_TOKEN"] = secrets.token_hex()
    (tmp_path / "work").mkdir()
    command = [sys.executable, "-m", "datasim", "lab", "--no-browser", *OFFLINE]
    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=tmp_path / "work", env=environment, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + 90
        while "is running at" not in (tmp_path / "log").read_text():
            assert process.poll() is None, (tmp_path / "log").read_text()
            assert time.monotonic() < deadline, (tmp_path / "log").read_text()
            time.sleep(0.1)
        time.sleep(0.2)
        (info,) = (tmp_path / "runtime").glob("jpserver-*.json")
        yield json.loads(info.read_text())
    finally:
        process.terminate()
        process.wait(30)


@pytest.fixture
def lab(browser, server, request):
    page = browser.new_page(viewport={"width": 1700, "height": 1050})
    page.set_default_timeout(60_000)
    lab = Lab(page, server)
    errors = []
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield lab
    lab.screenshot(request.node.name)
    page.close()
    assert [stack for stack in errors if "bqplot" in stack or "blob:" in stack] == []
