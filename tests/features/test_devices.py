"""GPUs and builds of torch that fail, injected on the processor."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from core import AuditError
from core.cli.wording import explained
from core.features import devices, encoder, hardware, int8_vit
from core.features.devices import CPU, device_notes, pick_device
from core.features.encoder import FrozenEncoder
from core.features.network import load_model, normalised, pooled, trial_pixels

STAND_IN = torch.device("cpu", 1)
"""Not `CPU` to the code, though it computes there."""
PIXELS = trial_pixels(2, 64).to(torch.uint8)


@pytest.fixture(autouse=True)
def _no_gpu_and_no_history(monkeypatch):
    for name in (hardware.DEVICE_VARIABLE, "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: False)
    monkeypatch.setattr(devices, "_faults", {})
    monkeypatch.setattr(devices, "_first_trial", devices._first_trial.__wrapped__)
    monkeypatch.setattr(encoder, "GPU_BATCH", 4)


class OldCard(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        if any(isinstance(each, torch.device) and each.type == "cuda" for each in arguments):
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore.")
        return function(*arguments, **options or {})


def test_a_card_without_kernels_is_passed_over_unless_it_was_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with OldCard():
        assert pick_device() == CPU
    assert "no kernel image" in device_notes()[0]
    monkeypatch.setenv(hardware.DEVICE_VARIABLE, "cuda")
    with pytest.raises(AuditError, match="no kernel image") as refusal:
        pick_device()
    assert explained(refusal.value).endswith("Use --device cpu.")
    monkeypatch.setenv(hardware.DEVICE_VARIABLE, "cpu")
    assert (pick_device(), device_notes()) == (CPU, ())


@pytest.mark.parametrize(("asked", "message"), [("mps", "finds no mps"), ("gpu", "not one of auto")])
def test_a_device_that_is_not_there_is_refused(asked, message, monkeypatch):
    monkeypatch.setenv(hardware.DEVICE_VARIABLE, asked)
    with pytest.raises(AuditError, match=message):
        pick_device()


@pytest.mark.parametrize(("built", "advice"), [(False, "built without CUDA"), (True, "Update the driver")])
def test_a_card_that_torch_cannot_see_gets_advice(built, advice, monkeypatch):
    assert device_notes() == ()
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: built)
    assert advice in device_notes()[0] and hardware.TORCH_PAGE in device_notes()[0]


def test_the_forecast_believes_torch_and_not_the_driver(monkeypatch, capsys):
    def run_here(command, **unused):
        exec(command[-1])
        return subprocess.CompletedProcess(command, 0, capsys.readouterr().out.encode())

    for module in (hardware, devices):
        monkeypatch.setattr(module, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    monkeypatch.setattr(subprocess, "run", run_here)
    found = hardware.expected_hardware.__wrapped__()
    assert found.device == "cpu" and "built without CUDA" in found.notes[0]


@pytest.mark.parametrize(
    ("wrong_in", "is_trusted"),
    [((), True), ((torch.float16,), True), ((torch.float16, torch.float32), False)],
)
@pytest.mark.parametrize("wrong", [np.nan, -1.0])
def test_a_gpu_must_give_the_processors_features(wrong_in, is_trusted, wrong, tiny, monkeypatch):
    encode = FrozenEncoder._encode

    def on_the_gpu(self, pixels):
        blocks = encode(self, pixels)
        for block in blocks if self.device == STAND_IN and self._dtype in wrong_in else ():
            block[-1] *= wrong
        return blocks

    monkeypatch.setattr(FrozenEncoder, "_encode", on_the_gpu)
    monkeypatch.setattr(devices, "_offered", lambda: STAND_IN)
    monkeypatch.setattr(
        encoder, "fast_dtype", lambda device: torch.float32 if device == CPU else torch.float16
    )
    assert_faithful(FrozenEncoder(tiny), tiny)
    assert encoder.proven_device(tiny) == pick_device() == (STAND_IN if is_trusted else CPU)
    assert [devices.DISAGREES in note for note in device_notes()] == ([] if is_trusted else [True])


def assert_faithful(frozen, backbone, pixels=PIXELS):
    model = load_model(backbone)
    exact = pooled(model, normalised(model, pixels), backbone).detach().numpy()
    assert np.linalg.norm(np.hstack(frozen(pixels)) - exact) < 0.1 * np.linalg.norm(exact)


def test_only_a_copy_to_cuda_goes_without_waiting(tiny):
    hurried = []

    class Watch(TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            hurried.append((options or {}).get("non_blocking"))
            return function(*arguments, **options or {})

    model = load_model(tiny)
    with Watch():
        normalised(model, PIXELS.to("meta"))
    assert hurried and not any(hurried)


@pytest.mark.parametrize("operator", ["qlinear_prepack", "qlinear_pointwise"])
def test_a_torch_that_changed_its_private_kernels_encodes_in_floats(operator, tiny, monkeypatch):
    if int8_vit.int8_version(load_model(tiny).requires_grad_(False), tiny, torch.float32) is None:
        pytest.skip("the 8-bit kernels are for x86")
    monkeypatch.setattr(torch.ops.onednn, operator, lambda: None)
    for name in ("_is_vnni_supported", "_is_avx512_bf16_supported"):
        monkeypatch.delattr(torch.cpu, name, raising=False)
    with pytest.warns(UserWarning, match="in floats"):
        assert_faithful(FrozenEncoder(tiny), tiny)


def test_compiling_is_left_out_where_it_fails(monkeypatch):
    def without_triton(values):
        raise RuntimeError("Cannot find a working triton installation.")

    monkeypatch.setattr(torch, "compile", lambda function: without_triton)
    assert not devices.can_compile(CPU)
    monkeypatch.setattr(torch, "compile", lambda function: function)
    assert devices.can_compile(CPU)


def test_a_model_that_refuses_a_side_gets_one_that_it_takes(untrained):
    backbone, taken = replace(untrained("test_resnet"), pixels=112), {128}
    model = load_model(backbone)

    def check_side(layer, inputs):
        assert inputs[0].shape[-1] in taken, "the windows do not fit"

    next(model.children()).register_forward_pre_hook(check_side)
    inputs = normalised(model, trial_pixels(2, 112))
    larger = torch.nn.functional.interpolate(inputs, 128, mode="bilinear")
    torch.testing.assert_close(pooled(model, inputs, backbone), pooled(model, larger, backbone))
    taken.clear()
    with pytest.raises(AuditError, match=r"test_resnet gives no features.*windows do not fit"):
        pooled(model, inputs[..., :96, :96], backbone)
