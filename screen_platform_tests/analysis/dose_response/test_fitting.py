from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import least_squares

from screen_platform.analysis.fitting import EC50_REACH, Segments, Sigmoids, fit_sigmoids

LOG_DOSES = np.log([0.01, 0.03, 0.1, 0.3, 1, 3, 10])
LIMITS = {"start": (-0.5, 1.0), "end": (0.0, 1.0), "hill": (0.1, 10.0)}


def fit_rows(responses):
    curves = Segments.of(np.repeat(np.arange(len(responses)), len(LOG_DOSES)))
    return fit_sigmoids(curves, np.tile(LOG_DOSES, len(responses)), np.ravel(responses), **LIMITS)


@given(st.integers(0, 10_000))
def test_no_start_of_scipy_finds_a_lower_residual(seed):
    generator = np.random.default_rng(seed)
    response = np.sort(generator.uniform(-0.7, 1.2, 7)) + generator.normal(0, 0.15, 7)
    low = [-0.5, 0, LOG_DOSES[0] - EC50_REACH, 0.1]
    high = [1, 1, LOG_DOSES[-1] + EC50_REACH, 10]

    def residuals(p):
        return p[0] + (p[1] - p[0]) / (1 + np.exp(p[3] * (p[2] - LOG_DOSES))) - response

    starts = generator.uniform(low, high, (4, 4))
    best = min(2 * least_squares(residuals, start, bounds=(low, high)).cost for start in starts)

    ours = np.array([value[0] for value in vars(fit_rows([response])).values()])
    assert ours[4] <= 1.001 * best
    assert ours[4] == pytest.approx((residuals(ours) ** 2).sum())
    assert np.all((ours[:4] >= np.array(low) - 1e-9) & (ours[:4] <= np.array(high) + 1e-9))


def test_a_fit_is_the_same_alone_and_in_batches_from_two_threads():
    responses = np.random.default_rng(1).uniform(size=(700, 7))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(fit_rows, [responses, responses[::-1]])

    np.testing.assert_array_equal(first.log_ec50, second.log_ec50[::-1])
    assert fit_rows(responses[600:601]).rss[0] == first.rss[600]


def test_area_matches_numerical_integration():
    curve = Sigmoids(*np.array([[0.9], [0.1], [-1.0], [2.5], [0.0]]))
    expected = quad(lambda x: 0.9 - 0.8 / (1 + np.exp(2.5 * (-1 - x))), -4, 2)[0]

    assert curve.area(np.array([-4.0]), np.array([2.0]))[0] == pytest.approx(expected)
