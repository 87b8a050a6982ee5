"""Each of these fails under --gpusim-arch sm_100a."""

import pytest
import torch
from gluon_tensor_memory import add_tiles


@pytest.mark.parametrize("mistake", ["refills", "reads"])
def test_unwaited_copy(mistake):
    source = torch.randn(2, 128, 32, device="cuda")
    add_tiles[(1,)](source, torch.empty(128, 32, device="cuda"), mistake)
