from pathlib import Path

import pytest
import torch
from torch.nn import functional

from sonic_agents.errors import UserError
from sonic_agents.machine import device
from sonic_agents.networks import state
from sonic_agents.networks.encoders import Encoder

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.mark.parametrize(
    ("name", "parameters", "features"),
    [
        ("nature", 8224 + 32832 + 36928 + 3137 * 512, 512),
        ("deep", 8224 + 32832 + 2 * 36928 + 1601 * 512, 512),
        ("openai1", 1184 + 3 * 9248 + 1153 * 256, 256),
        ("openai2", 4640 + 3 * 36896 + 1153 * 256, 256),
    ],
)
def test_each_network_has_its_published_size(name, parameters, features):
    encoder = Encoder(name, (84, 84, 4))
    assert sum(parameter.numel() for parameter in encoder.parameters()) == parameters
    output = encoder(torch.randint(256, (3, 84, 84, 4), dtype=torch.uint8))
    assert output.shape == (3, features)
    assert bool((output < 0).any()) == name.startswith("openai")  # ELU against ReLU.


def test_the_encoder_equals_the_plain_computation_with_tensorflows_padding():
    torch.manual_seed(0)
    encoder, frames = Encoder("openai1", (42, 42, 2)), torch.randint(256, (2, 42, 42, 2))
    x = frames.permute(0, 3, 1, 2) / 255
    for conv, padding in zip(encoder.convs, [(0, 1), (1, 1), (1, 1), (0, 1)], strict=True):
        x = functional.elu(conv(functional.pad(x, padding * 2)))
    expected = functional.elu(encoder.linear(x.permute(0, 2, 3, 1).flatten(1)))
    torch.testing.assert_close(encoder(frames), expected)


def test_the_compact_network_is_blind_to_brightness_but_not_to_a_sprite():
    torch.manual_seed(0)
    encoder, frames = Encoder("compact", (56, 80, 6)), torch.randint(100, (1, 56, 80, 6))
    torch.testing.assert_close(encoder(frames + 150), encoder(frames), atol=1e-3, rtol=0)
    marked = frames.clone()
    marked[:, 20:28, 20:26] = 255
    assert (encoder(marked) - encoder(frames)).abs().max() > 0.1


def test_the_compact_network_sees_the_mean_of_each_block():
    encoder, frames = Encoder("compact", (21, 24, 3)), torch.randint(256, (2, 21, 24, 3))
    means = functional.avg_pool2d(frames.permute(0, 3, 1, 2).float(), 2).permute(0, 2, 3, 1)
    blocks = means.repeat_interleave(2, 1).repeat_interleave(2, 2)
    torch.testing.assert_close(encoder(frames.byte()), encoder(blocks))


def test_bfloat16_changes_the_arithmetic_a_little_and_no_types():
    torch.manual_seed(0)
    full, half = Encoder("nature", (36, 36, 1)), Encoder("nature", (36, 36, 1), bfloat16=True)
    state.set_weights(half, state.get_weights(full))
    frames = torch.randint(256, (4, 36, 36, 1), dtype=torch.uint8)
    assert 0 < (full(frames) - half(frames)).abs().max() < 0.01
    half(frames).sum().backward()
    assert {half(frames).dtype, *(p.grad.dtype for p in half.parameters())} == {torch.float32}


def test_acting_on_a_single_frame_is_in_float32_and_gives_what_a_batch_gives():
    torch.manual_seed(0)
    full, half = Encoder("nature", (36, 36, 1)), Encoder("nature", (36, 36, 1), bfloat16=True)
    state.set_weights(half, state.get_weights(full))
    frames = torch.randint(256, (2, 36, 36, 1), dtype=torch.uint8)
    with torch.no_grad():
        torch.testing.assert_close(half(frames[:1]), full(frames)[:1], rtol=0, atol=1e-6)
    assert torch.backends.mkldnn.enabled
    assert (half(frames[:1]) - full(frames)[:1]).abs().max() > 1e-5  # It still learns in bfloat16.


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="reads the CPU's flags")
@pytest.mark.parametrize(("flags", "has"), [("avx2 avx512f", False), ("avx2 avx512_bf16", True)])
def test_bfloat16_is_used_only_where_the_cpu_has_it(monkeypatch, flags, has):
    monkeypatch.setattr(Path, "read_text", lambda _: f"flags : {flags}")
    cpu = torch.device("cpu")
    assert (device.use_bfloat16("auto", cpu), device.use_bfloat16("float32", cpu)) == (has, False)
    if not has:
        with pytest.raises(UserError, match="no bfloat16"):
            device.use_bfloat16("bfloat16", cpu)


@pytest.mark.parametrize(("gpus", "chosen"), [(0, "cpu"), (1, "cuda")])
def test_auto_is_cuda_where_there_is_one(monkeypatch, gpus, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    assert device.choose_device("auto").type == chosen
    with pytest.raises(UserError, match=f"finds {gpus} CUDA"):
        device.choose_device("cuda:1")
