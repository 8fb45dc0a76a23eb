"""These need an NVIDIA GPU: make test ARGS="--gpu tests/gpu"."""

import pytest
import torch


@pytest.fixture(autouse=True)
def gpu():
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU, and --gpu")
