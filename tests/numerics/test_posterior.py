import numpy as np
import pytest

from ngca_cli.numerics.projectors.posterior import eigenspaces


@pytest.mark.parametrize("block", [range(2), range(2, 4), range(9, 12)])
@pytest.mark.parametrize("rows", [30, 3000])
def test_iteration_finds_what_a_full_eigendecomposition_finds(block, rows):
    scores = np.random.default_rng(0).standard_normal((200, rows, 12)) * np.geomspace(8, 1, 12)
    matrices = scores.mT @ scores
    found, exact = eigenspaces(matrices, block), np.linalg.eigh(matrices)[1][:, :, ::-1][:, :, block]
    np.testing.assert_allclose(found @ found.mT, exact @ exact.mT, atol=0.01)
