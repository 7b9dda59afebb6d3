"""The image network's pictures, model and fit."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from fixseg_ros.detector.candidates import Candidate
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.io.scene import UNJUDGED, Scene
from fixseg_ros.models.image_network import GEOMETRY_CHANNELS, SUMMARY, ImageNetwork
from fixseg_ros.training import crops
from fixseg_ros.training.crops import Picture, random_crop
from fixseg_ros.training.image_fit import batch_loss, fit_image_model
from fixseg_ros.training.image_model import ImageModel, from_onnx, pretrained, to_onnx
from fixseg_ros.training.sampling import turns, weigh
from fixseg_ros.training.teacher import filled, paint_verdicts


def discs(colour=(20, 20, 230)):
    """Two objects, which the first channel of the geometry shows too."""
    label = np.zeros((288, 384), np.uint8)
    for number, x in ((1, 150), (2, 230)):
        cv2.circle(label, (x, 144), 35, number, -1)
    image = np.where(label[..., None], np.uint8(colour), np.uint8(128))
    geometry = np.zeros((144, 192, GEOMETRY_CHANNELS), np.float16)
    geometry[..., 0] = cv2.resize(np.float32(label > 0), (192, 144))
    return Picture(image, geometry, label)


@pytest.fixture(scope='module')
def parameters():
    torch.manual_seed(0)
    return ImageModel().arrays()


@pytest.mark.parametrize('whole', [False, True])
@pytest.mark.parametrize('seed', range(4))
def test_a_crop_keeps_colour_geometry_and_labels_in_line(monkeypatch, seed, whole):
    for name in ('PASTED', 'BLIND', 'RECOLOURED'):
        monkeypatch.setattr(crops, name, 0)
    crop = random_crop(discs(), None, np.random.default_rng(seed), whole)
    solid, red = np.isin(crop.label, (1, 2)), crop.image[..., 2] > 179
    judged = crop.label != UNJUDGED  # beyond the picture, the crop holds its mirror image
    assert solid.sum() > 1000 and np.sum((solid != red) & judged) < 0.02 * solid.sum()
    halved = cv2.resize(np.float32(red), None, fx=0.5, fy=0.5)
    assert np.sum(np.abs(halved - crop.geometry[..., 0]) > 0.6) < 0.01 * halved.sum()


def test_pasted_objects_get_labels_of_their_own_and_leave_no_false_geometry(monkeypatch):
    monkeypatch.setattr(crops, 'PASTED', 1)
    monkeypatch.setattr(crops, 'RECOLOURED', 0)
    crop = random_crop(discs(), lambda: discs((230, 20, 20)), np.random.default_rng(1))
    blue = crop.image[..., 0] > 200
    assert blue.sum() > 200 and (crop.label[blue] > 2).all() and not crop.geometry.any()


def test_folding_the_batch_norms_keeps_the_pretrained_features(parameters):
    original, values = pretrained('mobilenetv3_large_100.ra_in1k'), torch.randn(1, 3, 64, 64)
    expected = original.blocks[:6](original.bn1(original.conv_stem(values)))
    for stage in ImageModel(parameters).backbone:
        values = stage(values)
    assert torch.allclose(values, expected, atol=1e-2) and expected.std() > 1


def test_onnx_runtime_gives_what_pytorch_does_at_any_size_and_the_weights_come_back(parameters):
    model, picture = to_onnx(parameters), discs()
    given = picture.image[:160], picture.geometry[:80]
    maps = ImageNetwork(model)(*given)
    tensors = (torch.tensor(each).permute(2, 0, 1)[None].float() for each in given)
    logits, embedding, _ = ImageModel(from_onnx(model))(*tensors)
    assert np.abs(maps.logits - logits[0].detach().numpy()).max() < 1e-2 < maps.logits.std()
    assert np.abs(maps.embedding - embedding[0].detach().numpy()).max() < 1e-2


def test_a_summary_is_alike_for_a_picture_at_any_size(parameters):
    network, image = ImageNetwork(to_onnx(parameters)), discs().image
    same, doubled, other = map(
        network.summary, (image, image.repeat(2, 0).repeat(2, 1), 255 - image)
    )
    assert same.shape == (SUMMARY,)
    assert np.linalg.norm(same - doubled) < 0.1 * np.linalg.norm(same - other)


def test_a_fit_lowers_the_loss_and_moves_every_filter(parameters):
    fitted = fit_image_model(parameters, [([discs], 1.0)], 25, (2.0, 2.0), seed=0)
    batch = [random_crop(discs(), discs, np.random.default_rng(n)) for n in range(8)]
    before, after = (
        batch_loss(ImageModel(each), batch, np.random.default_rng(0)).item()
        for each in (parameters, fitted)
    )
    assert after < 0.5 * before
    still = [name for name in fitted if np.array_equal(fitted[name], parameters[name])]
    assert all('.se.' in name for name in still)  # a saturated gate has no gradient


def test_finishing_holds_only_the_slow_filters_and_repeats_with_its_seed(parameters):
    one, two = (fit_image_model(parameters, [([discs], 1.0)], 2, (1, 1), 3, True) for _ in 'ab')
    assert all(np.array_equal(one[name], two[name]) for name in parameters)
    moved = {name for name in parameters if not np.array_equal(one[name], parameters[name])}
    assert {'backbone.3.0.conv_dw.weight', 'blocks.2.0.spatial.weight'} <= moved
    assert not {'backbone.0.0.weight', 'backbone.2.0.conv_dw.weight'} & moved


def test_the_teacher_numbers_sure_objects_and_leaves_doubtful_ones_unjudged():
    label, columns = np.zeros((20, 80), np.uint8), np.arange(80) + np.zeros((20, 1))
    spans = {(0, 15): 0.9, (0, 18): 0.4, (20, 35): 0.55, (40, 55): 0.35, (60, 75): 0.1}
    masks = np.array([(columns >= a) & (columns < b) for a, b in spans])
    inside = (masks[:, None] & masks).sum((2, 3)) / masks.sum((1, 2))[:, None]
    candidates = [Candidate(Segment.from_mask(each, (0, 0)), np.zeros(4)) for each in masks]
    paint_verdicts(label, candidates, inside, np.array(list(spans.values())))
    assert label[5, [5, 16, 25, 45, 65]].tolist() == [1, 0, UNJUDGED, UNJUDGED, 0]


def test_the_teacher_fills_in_only_what_is_unjudged_and_never_takes_a_given_number():
    given = np.uint8([1, 0, UNJUDGED, UNJUDGED, UNJUDGED, UNJUDGED])
    taught = np.uint8([2, 0, 2, 1, 0, UNJUDGED])
    assert filled(given, taught).tolist() == [1, 0, UNJUDGED, 2, 0, UNJUDGED]


def named(*names):
    return weigh([Scene(name, [SimpleNamespace(label=0)]) for name in names])


def test_a_family_of_scenes_stays_in_one_fold_and_weighs_less_than_its_size():
    scenes = named(*(f'tote_{n}' for n in range(9)), 'desk1', 'desk2', 'floor', 'shelf')
    assert len({each.fold for each in scenes[:9]}) == 1
    assert {each.fold for each in scenes[9:]} == {1 - scenes[0].fold}
    assert sum(each.weight for each in scenes[:9]) == pytest.approx(9**0.6)


def test_one_family_is_shared_between_the_folds():
    assert sorted(each.fold for each in named(*(f'IMG_{n}' for n in range(6)))) == [0] * 3 + [1] * 3


def test_turns_follow_the_weights():
    assert np.bincount(turns([1, 0, 3], 8)).tolist() == [2, 0, 6]
