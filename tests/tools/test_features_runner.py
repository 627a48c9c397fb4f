"""`runner`, its report, its subcommand and its place in the panel."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error
from typer.testing import CliRunner

import datasim
from datasim.cli.app import app
from datasim.core.events import finished
from datasim.tools.features import runner
from datasim.tools.features.panel import TOOLS

SAMPLE = Path(__file__).parents[1] / "formats" / "features-1.json"


@pytest.fixture
def halves(rng):
    frame = pd.DataFrame(rng.uniform(1, 5, (800, 2)), columns=["distance", "time"])
    frame.insert(1, "speed", frame.distance / frame.time + rng.normal(0, 0.05, 800))
    return frame[:400], frame[400:]


def command(*words):
    return CliRunner().invoke(app, ["features", *map(str, words)], catch_exceptions=False).stdout


def test_runner(halves):
    train, test = halves
    x_train, y_train, x_test, y_test = split = runner(train, test, "speed")
    assert list(x_train) == list(x_test) == ["distance", "time", "distance / time"]
    assert y_train.equals(train.speed)
    assert y_test.equals(test.speed)
    assert x_test.index.equals(test.index)
    predictions = LinearRegression().fit(x_train, y_train).predict(x_test)
    assert split.report.test.generated == pytest.approx(mean_squared_error(y_test, predictions))
    assert "On the test rows" in split._repr_html_()


def test_test_rows_teach_nothing(halves):
    train, test = halves
    usual = runner(train, test, "speed")
    wild = runner(train, pd.concat([test, -1e9 * test]), "speed")
    assert wild.X_train.equals(usual.X_train)
    assert wild.X_test[: len(test)].equals(usual.X_test)


def test_arrays_and_files_give_the_same(halves, tmp_path):
    expected = runner(*halves, "speed").X_test.to_numpy()
    halves[0].to_csv(train := tmp_path / "train.csv")
    halves[1].iloc[:, ::-1].to_parquet(test := tmp_path / "test.parquet")
    assert runner(train, test, "Speed").X_test.to_numpy() == pytest.approx(expected)
    from_arrays = runner(*(half.to_numpy() for half in halves), 1).X_test
    assert from_arrays.to_numpy() == pytest.approx(expected)
    assert list(from_arrays) == ["x0", "x1", "x0 / x1"]


def test_rows_without_a_target(halves):
    train, test = halves
    split = runner(train.mask(train > 4.9), test.drop(columns="speed"), "speed")
    assert len(split.X_train) == len(split.y_train) == 400 - (train.speed > 4.9).sum()
    assert split.y_test is None
    assert np.isfinite(split.X_test).all(axis=None)
    gappy = train.assign(speed=train.speed.where(train.index >= 10))
    assert "10 of 400 training rows" in str(runner(gappy, target="speed").report)


def test_the_last_column_of_a_loaded_table_is_the_target(halves):
    frame = halves[0].assign(road=["wet", "dry"] * 200)[["road", "distance", "time", "speed"]]
    assert runner(datasim.load(frame)).y_train.name == "speed"


def test_an_unknown_setting(halves):
    with pytest.raises(datasim.DatasimError, match="Did you mean deflator"):
        runner(*halves, "speed", deflater=0.5)


def test_names_stay_text(halves, tmp_path):
    names = {"distance": "<script>$a$", "time": "=1+1"}
    halves[0].rename(columns=names).to_csv(train := tmp_path / "train.csv", index=False)
    page, output = tmp_path / "report.html", tmp_path / "out.csv"
    command(train, "--target", "speed", "--html", page, "--output", output)
    assert "<script>" not in page.read_text()
    assert page.read_text().count("data:image/png") == 2
    assert output.read_text().startswith("<script>$a$,'=1+1,`<script>$a$` / `=1+1`,speed")


def test_command(halves, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, half in zip(("a.csv", "b.csv"), halves, strict=True):
        half.to_csv(name, index=False)
    text = command(
        *[
            "a.csv",
            "--target",
            "speed",
            "--test",
            "b.csv",
            "--test-output",
            "c.csv",
            "--runs",
            "1",
            "--json",
        ]
    )
    result, sample = json.loads(text), json.loads(SAMPLE.read_text())
    assert result.keys() == sample.keys()
    assert result["features"][0].keys() == sample["features"][0].keys()
    expected = runner(*halves, "speed", runs=1)
    assert result["tried"] == expected.report.tried
    assert pd.read_csv("c.csv").to_numpy()[:, :-1] == pytest.approx(expected.X_test.to_numpy())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--output a.csv", "overwrite"),
        ("--test b.csv --output c.csv --test-output c.csv", "overwrite"),
        ("--output c.parquet", "must end in .csv"),
        ("--test-output c.csv", "needs rows"),
    ],
)
def test_bad_outputs_are_refused_first(options, words):
    with pytest.raises(datasim.DatasimError, match=words):
        command("a.csv", *options.split())


def test_panel(halves):
    (tool,), events = TOOLS, []
    settings = {name: p.default for name, p in tool.parameters.items()} | {"target": "speed"}
    outcome = finished(tool.run(datasim.load(halves[0]), **settings), events.append)
    assert list(outcome.table) == ["distance", "time", "distance / time", "speed"]
    shares = [event.share for event in events]
    assert len(shares) > 3
    assert shares == sorted(shares)
    *imports, call = tool.code.format(real="rows", settings="target='speed'").splitlines()
    exec("\n".join(imports), names := {"rows": halves[0]})
    assert eval(call, names).report.to_dict() == outcome.result.to_dict()
