import pytest

from datasim import Recipe, RecipeError, Shape

STOCK = Shape.of(sample=3662, step=24, feature=6)


def misfit(text, shape=STOCK):
    with pytest.raises(RecipeError) as caught:
        Recipe.parse(text).check(shape)
    return caught.value


def test_shape_and_bytes_after_each_block_of_data_too_large_to_exist():
    shapes = Recipe("gaf(size=16) | mean | euclidean").check(
        Shape.of(sample=10**12, step=24, feature=6)
    )
    assert [(str(shape), shape.nbytes) for shape in shapes] == [
        ("(sample 1000000000000, feature 6, step 16, step2 16)", 10**12 * 6 * 256 * 8),
        ("(feature 6, step 16, step2 16)", 6 * 256 * 8),
    ]


def test_a_misfit_names_the_block_the_shape_and_the_bridges():
    error = misfit("gaf | cov | euclidean")
    assert str(error).startswith(
        "cov takes a matrix, but gaf gives rank 4 (sample 3662, feature 6, step 24, step2 24). Put"
    )
    assert error.position == 1
    assert {"flatten", "tensor_train"} <= set(error.bridges)


@pytest.mark.parametrize(
    "text", ["gaf | cov | euclidean", "gaf | euclidean", "dtw", "select | select | tucker"]
)
def test_every_bridge_offered_fits(text):
    recipe, error = Recipe(text), misfit(text)
    assert error.bridges
    for bridge in error.bridges:
        assert bridge in str(error)
        Recipe(recipe[: error.position], bridge, recipe[error.position :]).check(STOCK)


@pytest.mark.parametrize(
    "text",
    [
        "gaf | euclidean",
        "transpose(['step', 'feature', 'sample']) | dtw",
        "diff(along='sample') | mean | euclidean",
        "select(0, along='sample') | euclidean",
        "flatten(['sample', 'step']) | euclidean",
    ],
)
def test_rows_are_paired_only_on_request(text):
    assert "paired=True" in str(misfit(text))
    assert Recipe(text).check(STOCK, paired=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gaf(size=25)", "Use a size of at most 24"),
        ("mean | euclidean | gaf", "euclidean ends a recipe. Move gaf before it"),
        ("mean | mean", 'mean needs a sample axis.*along="step" or along="feature"'),
        ("diff(along='time')", "needs a time axis"),
        ("mean | energy", "compares sets of samples"),
        ("autocorr(24)", "at most lags=23"),
        ("tucker([1, 2])", "Give 3, one for each axis"),
        ("recurrence(dimension=9, delay=3)", "at least 25 values"),
        ("gaf | " * 10 + "gaf", "highest rank"),
    ],
)
def test_misfits_say_what_to_do(text, message):
    with pytest.raises(RecipeError, match=message):
        Recipe(text).check(STOCK)
