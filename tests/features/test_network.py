import os
import platform
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn import functional

import sample_data
from core.dataset.images.decode import load_image
from core.dataset.images.embeddings import vector_problems
from core.errors import AuditError
from core.features import int8_vit
from core.features.backbone import Backbone
from core.features.devices import cpu_has_vnni, fast_dtype
from core.features.encoder import FrozenEncoder
from core.features.network import cell_means, load_model, normalised, pooled, pooled_blocks, to_pixels
from core.settings import CLOSER_LOOK

CPU = torch.device("cpu")
IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
x86_only = pytest.mark.skipif(not IS_X86, reason="the 8-bit kernels are for x86")


def random_pixels(count: int, side: int = 64) -> torch.Tensor:
    generator = torch.Generator().manual_seed(0)
    return torch.randint(256, (count, 3, side, side), dtype=torch.uint8, generator=generator)


@x86_only
@pytest.mark.parametrize("attention", [torch.float32, torch.bfloat16])
@torch.no_grad()
def test_int8_features_are_faithful_to_dinov2(attention):
    if attention == torch.bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        pytest.skip("this processor has no bfloat16 kernels")
    backbone = Backbone(pixels=112)
    model = load_model(backbone)
    paths = sorted(sample_data.FOLDER.glob("images/*"))[:12]
    inputs = normalised(model, torch.stack([to_pixels(load_image(path), 112) for path in paths]))
    quantised = int8_vit.int8_version(model, backbone, attention)
    assert quantised is not None
    exact, rough = pooled(model, inputs, backbone), torch.cat(quantised(inputs), dim=1)
    assert functional.cosine_similarity(rough, exact).min() > 0.995
    assert functional.cosine_similarity(rough - rough.mean(0), exact - exact.mean(0)).min() > 0.97


@x86_only
@torch.no_grad()
def test_a_model_that_int8_would_misread_stays_in_floats(tiny):
    model = load_model(tiny)
    assert int8_vit.int8_version(model, tiny, torch.float32) is not None
    for block in model.blocks:
        block.mlp.act = torch.nn.Softplus()
        block.mlp.fc2.weight *= 10
    assert int8_vit.int8_version(model, tiny, torch.float32) is None


@pytest.mark.parametrize(
    "name", ["test_vit", "test_vit3", "test_resnet", "test_convnext", "xcit_nano_12_p16_224", "levit_128s"]
)
def test_many_kinds_of_model_give_their_pooled_features(name, untrained):
    backbone = replace(untrained(name), pixels=72)
    encoder, model, pixels = FrozenEncoder(backbone, CPU), load_model(backbone), random_pixels(2, 72)
    encoder.batch_size = 2
    exact = pooled(model, normalised(model, pixels), backbone).detach().numpy()
    assert np.linalg.norm(np.hstack(encoder(pixels)) - exact) < 0.1 * np.linalg.norm(exact)


@pytest.mark.parametrize(("side", "grid"), [(16, 3), (8, 3), (7, 1), (2, 3)])
def test_cell_means_are_adaptive_average_pooling(side, grid):
    patches = torch.randn(2, 5, side, side)
    expected = functional.adaptive_avg_pool2d(patches, grid).flatten(2).mT
    torch.testing.assert_close(cell_means(patches.permute(0, 2, 3, 1), grid), expected)


def test_the_batch_shrinks_until_it_fits_in_memory(tiny, monkeypatch):
    encoder, pixels = FrozenEncoder(tiny, CPU), random_pixels(9)
    expected, encode, room = np.hstack(encoder(pixels)), encoder._encode, 4

    def cramped(part):
        if encoder.batch_size > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return encode(part)

    monkeypatch.setattr(encoder, "_encode", cramped)
    errors = np.linalg.norm(np.hstack(encoder(pixels)) - expected, axis=1)  # Rounding follows the batch size.
    assert (errors < 0.03 * np.linalg.norm(expected, axis=1)).all()
    room = 0
    with pytest.raises(AuditError, match="no memory left"):
        encoder(pixels)


@torch.no_grad()
def test_siglip_sees_ripeness_and_its_int8_features_are_faithful():
    """Tensors under the wrong names would load as well, but see nothing."""
    model, truth = load_model(CLOSER_LOOK), pd.read_csv(sample_data.TRUTH).sort_values("day")
    paths = [sample_data.FOLDER / path for path in [*truth["path"][:3], *truth["path"][-3:]]]
    inputs = normalised(model, torch.stack([to_pixels(load_image(path), 160) for path in paths]))
    blocks = pooled_blocks(model, inputs, CLOSER_LOOK)
    outputs = blocks[-1][:, : model.embed_dim]
    torch.testing.assert_close(outputs[:1], model(inputs[:1]), atol=1e-3, rtol=1e-3)
    centred = functional.normalize(outputs - outputs.mean(0))
    assert (centred[:3] @ centred[3:].T).max() < 0
    if IS_X86:
        rough = int8_vit.int8_version(model, CLOSER_LOOK, torch.float32)(inputs)
        assert functional.cosine_similarity(torch.cat(rough, 1), torch.cat(blocks, 1)).min() > 0.97


def test_a_wrong_name_or_file_is_refused(tiny, tmp_path):
    (tmp_path / "text.safetensors").write_text("no weights here")
    for backbone, message in [
        (Backbone("no_such_model"), "no model named"),
        (Backbone("test_vit.no_such_tag"), "no model named"),
        (replace(tiny, weights=tmp_path / "absent"), "does not exist"),
        (replace(tiny, weights=tmp_path / "text.safetensors"), "could not be loaded"),
        (replace(tiny, name="test_resnet"), "some layers are missing"),
    ]:
        with pytest.raises(AuditError, match=message):
            load_model(backbone)


def test_a_weights_file_runs_no_code(tiny, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": MakesAFolder()}, tmp_path / "weights.pth")
    with pytest.raises(AuditError, match="could not be loaded"):
        load_model(replace(tiny, weights=tmp_path / "weights.pth"))
    assert not (tmp_path / "ran").exists()


def test_an_instruction_limit_turns_off_the_newer_kernels(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert (fast_dtype(CPU), cpu_has_vnni()) == (torch.float32, False)


def test_vectors_with_missing_values_are_set_aside():
    problems = vector_problems(np.array([[1, 2], [np.nan, 2], [1, np.inf]], np.float16))
    assert [bool(problem) for problem in problems] == [False, True, True]
