"""On a real cluster of several processes."""

import os
import signal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import datasim
from large_data import assert_same_report, long_format, mixed_table
from scenarios import series

GAF = "gaf | mean | euclidean"


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def pair(rng):
    real, other = rng.standard_normal((2, 1200, 12, 3))
    other[:60] = real[:60] + 0.01
    other[..., 1] *= 1.2
    return real, other


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("recipe", [None, GAF])
def test_arrays_give_the_report_of_memory(recipe, pair):
    real, other = (
        da.from_array(pair[0], (500, 6, 2)),
        da.from_array(pair[1], ((700, 0, 500), 12, 3)),
    )
    expected = datasim.compare(*pair, recipe=recipe)
    assert_same_report(datasim.compare(real, other, recipe=recipe), expected)
    assert_same_report(datasim.compare(real, pair[1], recipe=recipe), expected)


@pytest.mark.usefixtures("client")
def test_partitioned_parquet_gives_the_report_of_memory(rng, tmp_path):
    frames = {"real": mixed_table(rng), "other": mixed_table(rng, shift=0.3)}
    for name, frame in frames.items():
        dd.from_pandas(frame, npartitions=8).to_parquet(tmp_path / name)
    expected = datasim.compare(*frames.values())
    assert_same_report(datasim.compare(*(dd.read_parquet(tmp_path / n) for n in frames)), expected)
    assert_same_report(datasim.compare(*(tmp_path / name for name in frames)), expected)


def test_the_work_is_done_by_the_workers(client, pair):
    class Process(datasim.Block):
        per_sample = True

        def compute(self, values, shape):
            return np.full(values.shape, float(os.getpid()))

    found = datasim.Recipe(Process).transform(da.from_array(pair[0], (100, 12, 3)))
    assert set(np.unique(found)) <= set(client.run(os.getpid).values())


def test_a_killed_worker_changes_no_number(client, pair, tmp_path):
    mark = tmp_path / "killed"

    class Fatal(datasim.Block):
        """Ends its worker at the third chunk that it is given."""

        per_sample = True

        def compute(self, values, shape):
            with (tmp_path / "calls").open("a") as calls:
                calls.write("x")
            if (tmp_path / "calls").stat().st_size > 2 and not mark.exists():
                mark.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return values

    before = set(client.run(os.getpid).values())
    sides = [da.from_array(side, (150, 12, 3)) for side in pair]
    recipe = datasim.Recipe(Fatal, GAF)
    found = datasim.compare(*sides, recipe=recipe)
    assert int(mark.read_text()) in before
    assert_same_report(found, datasim.compare(*pair, recipe=recipe))
    client.wait_for_workers(2, timeout=60)
    assert int(mark.read_text()) not in client.run(os.getpid).values()


@pytest.mark.usefixtures("client")
def test_a_block_that_fails_on_a_worker_is_named(pair):
    with pytest.raises(datasim.RecipeError, match="takes values from -1 to 1") as caught:
        datasim.Recipe("diff | gaf(rescale=False) | mean").transform(da.from_array(pair[0]))
    assert caught.value.position == 1


def test_series_are_cut_across_chunks_shorter_than_a_window(rng):
    values = series(rng, 300, 2)
    chunked = da.from_array(values, ((100, 3, 2, 190, 5), 2))
    recipe = datasim.Recipe("diff")
    assert np.array_equal(recipe.transform(chunked, window=9), recipe.transform(values, window=9))


def test_a_series_of_a_frame_is_cut_into_windows(rng):
    real, other = (pd.Series(series(rng, 900, 1)[:, 0]) for _ in range(2))
    found = datasim.compare(dd.from_pandas(real, 3), dd.from_pandas(other, 4))
    assert_same_report(found, datasim.compare(real, other))


def test_passages_that_are_projected_give_the_same_pairs(rng):
    pair = [series(rng, 1800, 6) for _ in range(2)]
    found = datasim.compare(*(da.from_array(side, (370, 6)) for side in pair), window=24)
    assert_same_report(found, datasim.compare(*pair, window=24))


def test_a_frame_may_have_a_column_named_like_an_arrays_attribute(rng):
    frame = pd.DataFrame({"chunks": rng.random(50)})
    mean = datasim.Recipe("mean").transform(dd.from_pandas(frame, 2))
    assert mean.item() == pytest.approx(frame.chunks.mean())


def test_long_format_must_be_in_order(rng):
    pair = [long_format(rng) for _ in range(2)]
    found = datasim.compare(*(dd.from_pandas(side, 4) for side in pair), window=10, recipe=GAF)
    assert_same_report(found, datasim.compare(*pair, window=10, recipe=GAF))
    by_time = dd.from_pandas(pair[0].sort_values("step", ignore_index=True), 4)
    with pytest.raises(datasim.DataError, match="in order of entity and then time"):
        datasim.compare(by_time, by_time, window=10)


def test_named_axes_and_unknown_chunks(pair):
    named = xr.DataArray(pair[0], {"sensor": list("abc")}, ("id", "time", "sensor"))
    recipe = datasim.Recipe("mean")
    xr.testing.assert_allclose(recipe.transform(named.chunk(id=500)), recipe.transform(named))
    chunked = da.from_array(pair[0], (500, 12, 3))
    chosen = chunked[chunked[:, 0, 0] > 0]
    assert np.allclose(recipe.transform(chosen), chosen.compute().mean(axis=0))
    assert np.isnan(chosen.shape[0])


@pytest.mark.parametrize(
    ("recipe", "culprit"),
    [("gaf | energy", "energy"), ("pca | mean | euclidean", "pca"), ("tucker | cosine", "tucker")],
)
def test_a_recipe_that_cannot_be_split_says_so(recipe, culprit, pair):
    with pytest.raises(datasim.RecipeError, match=f"cannot be split .* {culprit} needs all"):
        datasim.compare(pair[0], da.from_array(pair[1]), recipe=recipe)


def test_the_tools_compute_a_collection(rng):
    frame = mixed_table(rng, 400)[["x", "count", "town"]]
    made = [
        datasim.Synthesizer("copula").fit(t).sample(20) for t in (frame, dd.from_pandas(frame, 3))
    ]
    assert np.array_equal(made[0].x, made[1].x)
    assert datasim.evaluate(dd.from_pandas(frame, 3), frame).column_shapes == 1
