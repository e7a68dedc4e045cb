"""Each equation of the paper, against plain numpy."""

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

from mcnet.models.comparison.base import years_since_seen
from mcnet.models.mcnet import losses
from mcnet.models.mcnet.attention import CrossAttention
from mcnet.models.mcnet.filling import fill
from mcnet.models.mcnet.imputation import Discriminator
from mcnet.models.mcnet.minimal_rnn import MinimalCell
from mcnet.models.mcnet.network import Mcnet
from mcnet.models.visits import Visits
from mcnet.settings import load_settings

NAN = torch.nan
SETTINGS = load_settings({"mcnet": {"hidden": 8, "layers": 2}}).mcnet


@pytest.fixture
def visits():
    """The first person lacks baseline PET and the second MRI; the last has only a baseline."""
    torch.manual_seed(0)
    mri, pet = torch.randn(3, 3, 5), torch.randn(3, 3, 4)
    pet[0, 0] = mri[0, 1] = pet[1, 1] = mri[2, 1:] = pet[2, 1:] = NAN
    changed = torch.tensor([[0, 1, 1], [0, 0, 0], [0, NAN, NAN]])
    label, severity = torch.tensor([1, 0, NAN]), torch.tensor([1.0, 1, 2])
    return Visits(
        mri, pet, torch.zeros(3, 0), changed, label, severity, torch.tensor([[0, 1, 3.0]] * 3)
    )


@pytest.fixture
def network(visits):
    network = Mcnet(visits, SETTINGS).eval()
    torch.nn.init.normal_(network.imputer.longitudinal.weight, std=0.3)
    return network


def plain(tensor):
    return tensor.detach().numpy()


def dense(layer, x):
    return x @ plain(layer.weight).T + (0 if layer.bias is None else plain(layer.bias))


def cell(layer, x, h):
    z = np.tanh(dense(layer.embed, x))
    g = expit(dense(layer.gate_state, h) + dense(layer.gate_input, z))
    return g * h + (1 - g) * z


def attend(block, tokens):
    q, k, v = (
        np.split(part, block.heads, 1) for part in np.split(dense(block.project, tokens), 3, 1)
    )
    heads = [
        softmax(a @ b.T / np.sqrt(a.shape[1]), axis=1) @ c for a, b, c in zip(q, k, v, strict=True)
    ]
    return dense(block.combine, np.hstack(heads)) + tokens


def test_eqs_1_to_3_the_cell():
    layer, x, h = MinimalCell(5, 4), torch.randn(2, 5), torch.randn(2, 4)
    np.testing.assert_allclose(plain(layer(x, h)), cell(layer, plain(x), plain(h)), atol=1e-6)
    np.testing.assert_allclose(
        plain(layer(x, None)), cell(layer, plain(x), plain(0 * h)), atol=1e-6
    )


@pytest.mark.parametrize("person", range(3))
def test_eqs_4_to_8_the_imputation(network, visits, person):
    imputer, found = network.imputer, network.imputer(visits)
    h, alpha = np.zeros((2, 2, 8)), expit(imputer.balance.item())  # modality, layer, unit
    u_mri, u_pet, pet_residual = np.zeros(5), np.zeros(4), None

    def advance(modality, rnn, x):
        for layer in range(2):
            x = h[modality, layer] = cell(rnn.cells[layer], x, h[modality, layer])

    for t in range(3):
        change = dense(imputer.longitudinal, h[:, -1].ravel()) * (t > 0)
        mri, from_past = u_mri + change[:5], u_pet + change[5:]
        u_mri = mri if visits.mri[person, t].isnan().all() else plain(visits.mri[person, t])
        advance(0, imputer.mri_rnn, u_mri)
        from_mri = dense(imputer.cross_modal[2], np.tanh(dense(imputer.cross_modal[0], h[0, -1])))
        pet = alpha * (from_mri + pet_residual) + (1 - alpha) * from_past if t else from_mri
        u_pet = pet if visits.pet[person, t].isnan().all() else plain(visits.pet[person, t])
        pet_residual = u_pet - from_mri
        advance(1, imputer.pet_rnn, u_pet)
        for ours, theirs in zip(found, (h[:, -1], mri, pet), strict=True):
            np.testing.assert_allclose(plain(ours[person, t]), theirs, atol=1e-5)


def test_eq_9_the_estimation_loss():
    loss = losses.estimation_loss(torch.tensor([1.0, 5, 2]), torch.tensor([2.0, NAN, -2]))
    assert loss == (1 + 4) / 2


def test_eqs_10_and_11_the_adversarial_game(visits):
    judge, estimate = Discriminator(4), torch.randn(3, 3, 4, requires_grad=True)
    own, fooling = judge(visits.pet, estimate)
    real = plain(~visits.pet.isnan().all(-1))
    on_real = expit(plain(judge.layers(visits.pet[real])))
    on_fake = expit(plain(judge.layers(estimate[~real])))
    assert own.item() == pytest.approx(-np.log(on_real).mean() - np.log(1 - on_fake).mean())
    assert fooling.item() == pytest.approx(-np.log(on_fake).mean())
    weight = judge.layers[0].weight
    assert torch.autograd.grad(own, [weight, estimate], allow_unused=True)[1] is None
    assert torch.autograd.grad(fooling, [weight, estimate], allow_unused=True)[0] is None


def test_eqs_12_and_13_attention():
    block, tokens = CrossAttention(8, 2), torch.randn(3, 2, 5, 8)
    np.testing.assert_allclose(
        plain(block(tokens)[2, 1]), attend(block, plain(tokens[2, 1])), atol=1e-5
    )


def test_eqs_14_and_16_the_heads(network, visits):
    heads, found = network.predictor, network(visits)
    fused = np.array(
        [attend(heads.across_modalities, h).ravel() for h in plain(found.imputed.hidden[0])]
    )
    np.testing.assert_allclose(
        plain(found.changed[0]), dense(heads.changed, fused)[:, 0], atol=1e-5
    )
    expected = dense(heads.conversion, attend(heads.across_visits, fused).ravel())
    np.testing.assert_allclose(plain(found.conversion[0]), expected[0], atol=1e-5)


def test_eq_17_the_focal_loss():
    p, q = expit([0.4, -1.0])
    expected = (-0.3 * (1 - p) ** 2 * np.log(p) - 0.7 * q**2 * np.log(1 - q)) / 2
    found = losses.focal_loss(torch.tensor([0.4, -1, 9]), torch.tensor([1, 0, NAN]), 0.3, 2)
    assert found.item() == pytest.approx(expected)


@torch.no_grad()
def test_eqs_15_and_18_the_whole_loss(network, visits):
    imputed, changed, conversion = network(visits.at_baseline())
    errors = [
        plain(a - b).ravel()
        for a, b in ((imputed.mri[:, 1:], visits.mri[:, 1:]), (imputed.pet, visits.pet))
    ]
    p = expit(plain(changed))  # the visits that have both an MRI and a diagnosis
    per_visit = -np.log([1 - p[0, 0], p[0, 2], *(1 - p[1]), 1 - p[2, 0]]).mean()
    beyond = expit(plain(conversion[:, None] - network.conversion_loss.cuts))
    ordinal = -np.log([*beyond[:, 0], *(1 - beyond[:2, 1]), beyond[2, 1]]).mean()
    focal = losses.focal_loss(conversion, visits.label, 0.3, 2).item()
    mri_game = network.discriminators[0](visits.mri[:, 1:], imputed.mri[:, 1:])
    own, fooling = plain(
        torch.tensor([mri_game, network.discriminators[1](visits.pet, imputed.pet)]).sum(0)
    )
    expected = SETTINGS.estimation_weight * np.nanmean(np.abs(np.concatenate(errors))) + own
    expected += SETTINGS.adversarial_weight * fooling
    expected += SETTINGS.prediction_weight * (per_visit + focal + ordinal)
    assert network.end_to_end_stage(visits).item() == pytest.approx(expected, rel=1e-5)


def test_the_conversion_loss_reaches_the_imputation_heads(network, visits):
    losses.focal_loss(network.logit(visits.at_baseline()), visits.label, 0.3, 2).backward()
    imputer = network.imputer
    for parameter in (imputer.longitudinal.weight, imputer.cross_modal[2].weight, imputer.balance):
        assert parameter.grad.abs().sum() > 0


@pytest.mark.parametrize(
    ("how", "expected"),
    [("none", [0, 2, 0, 8, 0]), ("forward", [0, 2, 2, 8, 8]), ("linear", [0, 2, 4, 8, 8])],
)
def test_plain_filling(how, expected):
    values, years = torch.tensor([NAN, 2, NAN, 8, NAN]), torch.tensor([[0, 0.5, 1, 2, 3]])
    assert fill(values[None, :, None], years, how).ravel().tolist() == pytest.approx(expected)


def test_time_since_the_last_observation(visits):
    assert years_since_seen(visits)[:, :, 0].tolist() == [[0, 1, 3], [0, 1, 2], [0, 1, 3]]
