"""A small run of the study in benchmarks/verdicts.py, on its narrow cases."""

from collections import Counter

import numpy as np
import pytest

import datasim
from scenarios import SCENARIOS


def verdicts(truth, trials):
    for index, scenario in enumerate(SCENARIOS):
        if scenario.truth == truth and "wide" not in scenario.name:
            for seed in range(trials):
                real, other = scenario.pair(np.random.default_rng([index, seed]))
                yield datasim.compare(real, other, seed=seed).datasets[0].verdict


def test_alike_pairs_match():
    counts = Counter(verdicts("matches", 10))
    assert counts["differs"] + counts["copies"] <= 0.075 * counts.total()
    assert counts["matches"] >= 0.85 * counts.total()


@pytest.mark.parametrize("truth", ["differs", "copies"])
def test_subtle_faults_and_copies_are_found(truth):
    counts = Counter(verdicts(truth, 3))
    assert counts[truth] >= 0.9 * counts.total() > 0
