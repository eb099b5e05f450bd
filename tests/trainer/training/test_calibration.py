import numpy as np
import pytest

from smogcast.core.quantiles import NORMAL_SCORES, stretched
from smogcast.core.quantities import QUANTILE_LEVELS
from smogcast_trainer.training.calibration import fit_copula, fit_stretch

CASES = (1000, 3, 4, 24)  # issue, target, pollutant, lead
QUANTILES = np.broadcast_to(100 + 5 * NORMAL_SCORES, (*CASES, len(NORMAL_SCORES)))


def test_narrow_quantiles_are_stretched_until_they_cover_fresh_cases():
    fitted_on, fresh = 100 + np.random.default_rng(0).laplace(size=(2, *CASES)) * np.linspace(4, 10, 24)
    calibrated = stretched(QUANTILES, fit_stretch(QUANTILES, fitted_on))
    np.testing.assert_allclose((fresh[..., None] < calibrated).mean(axis=(0, 1, 2, 3)), QUANTILE_LEVELS, atol=0.015)


def test_the_paths_err_as_the_forecasts_did_despite_an_absent_pollutant():
    random = np.random.default_rng(0)
    truth = 100 + 5 * (0.8 * random.normal(size=(*CASES[:3], 1)) + 0.6 * random.normal(size=CASES))
    truth[:, :, 3], truth[:, 0, 0] = np.nan, np.nan
    paths = fit_copula(QUANTILES, truth)
    assert np.corrcoef(paths[0].T)[0, 1:].mean() == pytest.approx(0.64, abs=0.08)
    assert np.corrcoef(paths[0, :, 0], paths[1, :, 0])[0, 1] == pytest.approx(0, abs=0.2)
    np.testing.assert_allclose(np.quantile(paths, 0.9, axis=1), 1.28, atol=0.02)


def test_a_mix_of_smooth_and_rough_days_keeps_the_range_of_the_highest_hour():
    random = np.random.default_rng(0)
    rough = random.random((*CASES[:3], 1)) < 0.5
    errors = np.where(rough, random.normal(size=CASES), random.normal(size=(*CASES[:3], 1)))
    low, high = np.quantile(fit_copula(QUANTILES, 100 + 5 * errors).max(axis=-1), [0.1, 0.9])
    highest = errors.max(axis=-1)
    assert ((low <= highest) & (highest <= high)).mean() == pytest.approx(0.8, abs=0.04)


def test_a_lasting_share_widens_the_range_of_a_days_mean_but_not_of_an_hour():
    truth = 100 + 5 * np.random.default_rng(0).normal(size=CASES)
    plain, lasting = (fit_copula(QUANTILES, truth, share) for share in (0, 0.2))
    assert lasting.mean(axis=-1).std() == pytest.approx(1.2 * plain.mean(axis=-1).std(), rel=0.05)
    np.testing.assert_array_equal(np.sort(lasting, axis=1), np.sort(plain, axis=1))
