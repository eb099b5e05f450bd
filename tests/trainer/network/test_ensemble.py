import numpy as np
import pytest
import torch

from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import DAY
from smogcast_trainer.data.sampling import Sampler
from smogcast_trainer.network.features.scale import squash
from smogcast_trainer.network.losses import member_loss
from smogcast_trainer.network.member import Belief
from smogcast_trainer.training.fitting import window_fit
from smogcast_trainer.training.job import new_module

TINY = {"members": 1, "width": 8, "lead_width": 8, "memory": 4, "epochs": 1, "steps_per_epoch": 25, "batch_size": 4}


def belief_of(values):
    centre = squash(values).requires_grad_()
    return Belief(centre, centre, torch.zeros(*values.shape[:-1], 16))


def test_an_error_that_all_targets_share_pulls_less_than_one_of_a_single_target():
    def pull(truth, forgiven):
        belief = belief_of(torch.full((8, DAY, 4), 30.0))
        member_loss(belief, truth, torch.arange(DAY), torch.ones(1), forgiven).backward()
        return float(belief.mean.grad[0].abs().sum())

    everywhere, here = torch.full((1, 8, DAY, 4), 50.0), torch.full((1, 8, DAY, 4), 30.0)
    here[:, 0] = 50
    assert pull(everywhere, 0) == pytest.approx(pull(here, 0))
    assert pull(everywhere, 0.5) < 0.8 * pull(here, 0.5)


def test_only_high_ozone_is_tempered():
    values = torch.tensor([[[150.0, 60, 150, 150], [150, 180, 150, 150]]])
    lowered = (values - belief_of(values).tempered().in_micrograms()[0]).detach().numpy()[0]
    np.testing.assert_allclose(lowered, [[0, 0, 0, 0], [0, 7, 0, 0]], atol=0.1)


def test_a_pupil_learns_the_mean_of_its_teachers_and_not_the_measurements():
    history = simulated_history(450_000, 450_000 + 20 * DAY, 3)
    pupil, *teachers = (new_module("network", history, None, TINY | {"learning_rate": 0.05}, seed) for seed in range(3))
    for teacher, offset in zip(teachers, (0.0, 1.0), strict=True):
        teacher.members[0].head.bias.data[:4] = offset
    sampler = Sampler(history)
    issues = sampler.issues_within(history.first + 5 * DAY, history.last)
    pupil.learn_from(teachers)
    window_fit(pupil, sampler, issues, issues[:4]).run()
    window = sampler.survey(issues, 1, 3)[0].window
    with torch.no_grad():
        learnt, low, high = (float(squash(module.eval()(window)[0]).mean()) for module in (pupil, *teachers))
    assert learnt == pytest.approx((low + high) / 2, abs=0.1)
    assert high - low > 0.9
