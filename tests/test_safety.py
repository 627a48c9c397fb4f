"""Limits, hostile names, saving and Ctrl-C."""

import json
import os
import signal
import subprocess
import sys
import threading
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import datasim
from datasim import DatasimError
from datasim.cli.outputs import require_fresh
from datasim.core import memory
from datasim.core.saving import save_text

COMMAND = [sys.executable, "-m", "datasim"]
HOSTILE = "</td><script>alert(1)</script>\"'><img src=x onerror=y>{{7*7}}$\\frac$\x1b[2J\u202e"
CAP = 4 << 30
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and signals")


@pytest.fixture
def folder(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    for name in ("real", "other"):
        np.save(name, rng.standard_normal((30, 30_000, 1)))
    return tmp_path


@on_linux
@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--recipe", "gaf | mean | euclidean"], "the limit is 2.15 GB"),
        (["--recipe", "diff | " * 2000 + "ks"], "may have 100 steps"),
        (["--recipe", f"select({'[' * 5000}{']' * 5000}) | ks"], "Cannot read the recipe"),
        (["--recipe", "gaf(size=9**9**9) | ks"], "must be plain values"),
        (["--recipe", "/dev/zero"], "over 1,000,000 bytes"),
        (["--resamples", "1000000000"], "from 0 to 100,000"),
    ],
)
def test_refusals_need_little_memory_and_time(options, message):
    capped = ["bash", "-c", f'ulimit -v {CAP >> 10} -t 60; exec "$@"', "-", *COMMAND]
    done = subprocess.run(
        [*capped, "compare", "real.npy", "other.npy", *options],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("line", "limits"),
    [
        ("0::/", {"memory.max": 1000}),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": 1000}),
        ("4:memory:/seen/from/outside", {"memory/memory.limit_in_bytes": 1000}),
    ],
)
def test_the_memory_limit_is_half_the_containers(line, limits, tmp_path, monkeypatch):
    for name, text in (limits | {"own": f"7:cpu:/x\n{line}"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    assert memory.limit.__wrapped__() == 500


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.words, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.words |= {tag, *(name for name, _ in attrs)}

    def handle_data(self, data):
        self.text += data


def test_hostile_names_stay_text(rng):
    levels = rng.choice([HOSTILE, "plain"], 400)
    real = pd.DataFrame({HOSTILE: rng.random(400), "y": rng.random(400), f"k{HOSTILE}": levels})
    other = pd.concat([real[:200], (real[levels == HOSTILE]).assign(**{HOSTILE: -1.0})])
    report = datasim.compare(real, {HOSTILE: other.assign(**{f"x{HOSTILE}": 1.5})})
    assert report.datasets[0].verdict == "copies"
    page = Page(report.to_html())
    assert not page.words & {"script", "onerror"}
    assert page.text.count("<script>alert(1)</script>") > 3
    assert "{{7*7}}" in str(report)
    assert not set(str(report) + report.to_json()) & set("\x1b\u202e")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    path.write_text("old")

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@on_linux
def test_saving_keeps_permissions_links_and_pipes(tmp_path):
    private, link, pipe = (tmp_path / name for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    save_text(link, "new")
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("new", 0o600)
    os.mkfifo(pipe)
    threading.Thread(target=save_text, args=(pipe, "through"), daemon=True).start()
    assert (pipe.read_text(), pipe.is_fifo(), link.is_symlink()) == ("through", True, True)


def test_no_output_replaces_an_input(folder):
    Path("hard.html").hardlink_to("real.npy")
    Path("soft.html").symlink_to("real.npy")
    Path("book.xlsx").touch()
    for output, given in [
        ("hard.html", "real.npy"),
        ("soft.html", folder / "real.npy"),
        ("book.xlsx", "book.xlsx#Sales"),
        ("other.npy", folder),
    ]:
        with pytest.raises(DatasimError, match="would overwrite the input"):
            require_fresh([Path(output)], [Path(given)])
    with pytest.raises(DatasimError, match="would overwrite the data"):
        datasim.Recipe("ks").save("real.npy")


@on_linux
@pytest.mark.usefixtures("folder")
def test_ctrl_c_stops_a_long_run_and_saves_nothing():
    arguments = ["compare", "real.npy", "other.npy", "--recipe", "mean | dtw", "--html", "r.html"]
    with subprocess.Popen(
        [*COMMAND, *arguments, "--resamples", "100000"],
        stderr=subprocess.PIPE,
        env=os.environ | {"TTY_COMPATIBLE": "1", "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            shown = b""
            while b"%" not in shown and run.poll() is None:
                shown += run.stderr.read1()
            run.send_signal(signal.SIGINT)
            rest = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert (run.returncode, b"Traceback" in rest, Path("r.html").exists()) == (130, False, False)


def test_a_saved_report_still_has_every_key_of_format_1():
    def require_within(old, new):
        if isinstance(old, dict):
            for key, value in old.items():
                require_within(value, new[key])
        elif isinstance(old, list) and old:
            require_within(old[0], new[0])
        elif old is not None:
            assert type(new) is type(old)

    sample = Path(__file__).parent / "formats" / "format-1-report.json"
    x = np.random.default_rng(0).random((300, 2))
    real = pd.DataFrame({"a": x[:, 0], "b": x.sum(axis=1)})
    other = pd.concat([real[:150], -real[150:]]).assign(more=1)
    report = datasim.compare(real, other, target="b")
    require_within(json.loads(sample.read_text("utf-8")), json.loads(report.to_json()))
