"""The builder's kernel side. tests/browser has its view."""

import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import datasim
from datasim_widgets import Builder
from datasim_widgets.sources import first_selection, kernel_datasets
from helpers import transform

GAF = "gaf | mean | euclidean"


class Watched(Builder):
    def __init__(self, *arguments, **options):
        self.sent = []
        super().__init__(*arguments, resamples=30, **options)

    def send(self, content, buffers=None):
        self.sent.append(content | {"buffers": buffers})

    def ask(self, type, **request):
        names = [step["name"] for step in self.last("chain")["steps"]]
        self._handle_custom_msg({"type": type, "names": names} | request, [])

    def last(self, type):
        return [message for message in self.sent if message["type"] == type][-1]


@pytest.fixture
def builder(windows):
    return Watched(windows, {"gan": 3 * windows[:20] ** 2}, recipe=GAF, scale=False)


def test_report_follows_the_recipe(builder, windows):
    builder.recipe = datasim.Recipe.parse("diff|ks")
    expected = datasim.compare(
        windows, {"gan": 3 * windows[:20] ** 2}, recipe="diff | ks", resamples=30, scale=False
    )
    assert builder.recipe == "diff | ks"
    assert builder.report.to_dict() == expected.to_dict()
    with pytest.raises(datasim.RecipeError):
        builder.recipe = "nonsense"
    builder.recipe = "diff"
    assert builder.report is None


def test_each_step_is_pictured_on_one_range(builder, windows):
    builder.recipe = "recurrence | mean | euclidean"
    assert builder.report
    run = builder.last("chain")["run"]
    stream = [m for m in builder.sent if m.get("run") == run and m["type"] != "progress"]
    assert [m["type"] for m in stream] == ["chain", *["picture"] * 3, "check", "check", "done"]
    expected = [
        transform("recurrence | mean", side)[0].ravel() for side in (windows, 3 * windows[:20] ** 2)
    ]
    assert_allclose([np.frombuffer(buffer) for buffer in stream[3]["buffers"]], expected)
    assert_allclose(stream[3]["range"], [np.min(expected), np.max(expected)])


def test_edits(builder):
    builder.ask("drop", item="diff", slot=0)
    builder.ask("drop", item="cosine", slot=3)
    builder.ask("drop", item=0, slot=3)
    builder.ask("set", position=2, name="along", text="feature")
    assert builder.recipe == 'gaf | mean | diff(along="feature") | cosine'
    builder.ask("set", position=2, name="along", text="")
    builder.ask("remove", position=0)
    assert builder.recipe == "mean | diff | cosine"


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ({"type": "drop", "item": "cov", "slot": 1}, "cov takes a matrix"),
        ({"type": "drop", "item": 2, "slot": 0}, "euclidean ends a recipe"),
        ({"type": "drop", "item": "tucker", "slot": 1}, "mean needs a sample axis"),
        ({"type": "set", "position": 0, "name": "size", "text": "big"}, "but it is 'big'"),
        ({"type": "remove", "position": 0, "names": ["mtf"]}, "changed in the meantime"),
    ],
)
def test_refusals_leave_the_recipe(builder, request_, reason):
    builder.ask(**request_)
    assert reason in builder.last("refused")["text"]
    assert builder.recipe == GAF


def test_a_broken_chain_lights_up_its_bridges(builder):
    builder.ask("remove", position=1)
    chain = builder.last("chain")
    fits = {item["name"]: item["fits"] for family in chain["palette"] for item in family["items"]}
    assert chain["problem"]["position"] == 1
    assert 1 in fits["mean"]
    assert (fits["energy"], fits["cosine"]) == ([1], [])


def test_a_slow_run_gives_way_and_the_start_of_a_chain_is_reused(builder):
    entered, release, calls = threading.Event(), threading.Event(), []

    class Slow(datasim.Block):
        def compute(self, values, shape):
            calls.append(1)
            entered.set()
            release.wait(60)
            return values

    builder.recipe = "mean | slow | euclidean"
    entered.wait(60)
    builder.recipe = "ks"
    assert builder.report.datasets[0].checks[0].recipe == "ks"
    release.set()
    builder.recipe = "mean | slow"
    assert builder.report is None
    before = len(calls)
    builder.recipe = "mean | slow | gaf"
    assert builder.report is None
    assert len(calls) == before


def test_a_blocks_error_is_pinned_on_it(builder):
    builder.recipe = "diff | gaf(rescale=False)"
    assert builder.report is None
    assert builder.last("failed")["problem"]["position"] == 1


def test_bad_data_raises_in_the_cell(windows):
    with pytest.raises(datasim.DataError, match="may differ only"):
        Builder(windows, windows[:, :5])


def test_a_kernels_variables_are_offered(windows):
    namespace = {
        "_": windows,
        "n": 3,
        "table": pd.DataFrame({"a": [1]}),
        "real": windows,
        "runs": {"a": windows, "b": 1},
    }
    datasets = kernel_datasets(namespace)
    assert list(datasets)[:4] == ["table", "real", "runs['a']", "example: real"]
    assert first_selection(datasets) == {"real": "real", "others": ["runs['a']"], "window": None}


def test_a_learner_in_the_unchanged_start_is_not_taught_again(builder, monkeypatch):
    lessons, learn = [], datasim.blocks.pca.learn
    monkeypatch.setattr(
        datasim.blocks.pca, "learn", lambda *given: lessons.append(1) or learn(*given)
    )
    for text in ("pca", "pca | abs"):
        builder.recipe = text
        assert builder.report is None
    assert builder.last("picture")["position"] == 1
    assert len(lessons) == 1
