import pytest
import torch
from torch.testing import assert_close

from smogcast_trainer.research.models.dstp_fc import DstpFc, Fusion
from smogcast_trainer.research.models.dual_stage import Attention
from smogcast_trainer.research.models.hierarchical import Hgru, Hlstm, Hmlp
from smogcast_trainer.research.models.objective import Objective
from smogcast_trainer.research.models.sequence import Series, Shape
from smogcast_trainer.research.models.stacks import Readout
from smogcast_trainer.research.papers.hierarchical_study import MODELS
from smogcast_trainer.research.papers.published import HIERARCHICAL_COSTS
from smogcast_trainer.research.point_losses import point_loss
from smogcast_trainer.training.loop import Budget, Fit

ONE_HOUR_AHEAD = Shape(features=10, outputs=4, steps=24, stepwise=True)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def series(hours=30, sites=1, features=10):
    return Series(torch.rand(3, hours, sites, features), torch.rand(3, max(sites // 2, 1)))


@pytest.mark.parametrize("name", HIERARCHICAL_COSTS)
def test_the_defaults_have_the_papers_parameter_count(name):
    kind = MODELS[name]
    model = kind(ONE_HOUR_AHEAD, kind.defaults)
    assert sum(weights.numel() for weights in model.parameters()) == HIERARCHICAL_COSTS[name][0]


@pytest.mark.parametrize("name", HIERARCHICAL_COSTS)
def test_a_step_reads_its_own_input_hour_and_no_later_one(name):
    kind, inputs = MODELS[name], series()
    model = kind(ONE_HOUR_AHEAD, kind.defaults.changed(depth=1, width=32, scaling="standard"))
    (reach,) = torch.autograd.grad(
        model(inputs._replace(values=inputs.values.requires_grad_()))[:, 9].sum(), inputs[:1]
    )
    assert int(reach.abs().sum((0, 2, 3)).nonzero().max()) == 30 - 24 + 9


@pytest.mark.parametrize("kind", [Hmlp, Hlstm, Hgru])
def test_the_input_reaches_the_end_of_a_fresh_branch(kind):
    branch, values = kind(ONE_HOUR_AHEAD, kind.defaults).branches[0], torch.randn(8, 24, kind.defaults.width)
    assert branch(values, 1).std(0).mean() > 0.01


def test_a_readout_that_has_sunk_below_zero_forecasts_zero_and_still_learns():
    model, inputs = Hgru(ONE_HOUR_AHEAD, Hgru.defaults.changed(width=12, depth=1)), series()
    biases = [module.linear.bias for module in model.modules() if isinstance(module, Readout)]
    for bias in biases:
        bias.data.fill_(-5)
    assert not model.eval()(inputs).any()
    assert all(gradient.any() for gradient in torch.autograd.grad((model.train()(inputs) - 1).square().mean(), biases))


def test_branches_that_are_joined_for_speed_give_the_same_numbers_and_gradients():
    model, inputs = Hgru(ONE_HOUR_AHEAD, Hgru.defaults.changed(width=12, depth=2, scaling="standard")), series()
    joined, apart = model.train()(inputs), model.eval()(inputs)
    assert_close(joined, apart)
    assert_close(*(torch.autograd.grad(result.square().mean(), list(model.parameters())) for result in (joined, apart)))


def test_the_shared_part_and_the_branches_take_turns_and_a_branch_learns_from_its_own_pollutant():
    model, inputs = Hmlp(ONE_HOUR_AHEAD, Hmlp.defaults.changed(depth=2, weight_decay=0)), series()
    truth = torch.full((3, 24, 4), torch.nan).index_fill(2, torch.tensor(1), 1.0)
    objective = Objective(model, lambda batch: point_loss("mse", model(batch), truth))

    def moved_by(stage):
        before = {name: weights.clone() for name, weights in model.named_parameters()}
        Fit(model, [stage], lambda epoch: [inputs], lambda: float(objective(inputs)), Budget(1)).run()
        moved = [name for name, weights in model.named_parameters() if not weights.equal(before[name])]
        return {".".join(name.split(".")[:2]) for name in moved}

    shared, branches = objective.stages()
    assert [part.optimiser.param_groups[0]["lr"] for part in (*shared.parts, *branches.parts)] == [1e-4, *[2e-4] * 4]
    assert moved_by(shared) == {"shared.layers"}
    assert moved_by(branches) == {"branches.1", "readouts.1"}
    assert [part.plateau_loss() > 0 for part in branches.parts] == [False, True, False, False]


def test_attention_by_sigmoid_is_the_papers_attention_by_tanh():
    attention, state, keys = Attention(4, 5), (torch.randn(3, 4), torch.randn(3, 4)), torch.randn(3, 7, 5)
    summed = keys + attention.query(torch.cat(state, dim=-1))[:, None]
    assert_close(attention(state, keys), ((summed / 2).tanh() @ (2 * attention.score)).softmax(-1))


def test_fusion_is_equation_30_renormalised():
    fusion, forecasts, likeness = Fusion(6, 4), torch.randn(3, 5, 6, 1), torch.rand(3, 5)
    product = likeness.softmax(1) * fusion.score(forecasts[..., 0])[..., 0].softmax(1)
    assert (product.sum(1) < 0.3).all()
    assert_close(fusion(forecasts, likeness), product / product.sum(1, keepdim=True))


@pytest.mark.parametrize("matching", [True, False])
@pytest.mark.parametrize("fusion", [True, False])
def test_the_ablation_takes_away_what_it_names(matching, fusion):
    settings = DstpFc.defaults.changed(hours=5, neighbours=2, matching=matching, fusion=fusion)
    inputs = Series(*(field.requires_grad_() for field in series(hours=5, sites=6)))
    DstpFc(Shape(10, 1, 6), settings)(inputs).sum().backward()
    assert (inputs.values.grad.abs().sum((0, 1, 3)) > 0).tolist() == [True] * 3 + [matching] * 3
    assert (inputs.likeness.grad is not None) == fusion


def test_half_precision_is_for_fitting_only():
    torch.manual_seed(0)
    model = DstpFc(Shape(3, 1, 4), DstpFc.defaults.changed(hours=6, bfloat16=True))
    series = Series(torch.randn(8, 6, 10, 3), torch.rand(8, 5))
    fitted, validated = model.train()(series), model.eval()(series)
    assert not torch.equal(fitted, validated)
    torch.testing.assert_close(fitted, validated, atol=0.02, rtol=0)
