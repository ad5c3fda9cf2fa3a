"""The one place where nutpie is handed a C function, so that a change in nutpie shows here first."""

import numba
import numpy as np
import nutpie
import pytest

from volteface.analysis.inference.hierarchy.nuts import DENSITY_SIGNATURE, model_by_address


def test_a_density_given_by_address_is_sampled():
    @numba.cfunc(DENSITY_SIGNATURE)
    def normal(size, position, gradient, density, data):
        means, sds = numba.carray(data, (2, size), np.float64)
        density[0] = 0.0
        for at in range(size):
            z = (position[at] - means[at]) / sds[at]
            density[0] -= z * z / 2
            gradient[at] = -z / sds[at]
        return 0

    data = np.array([[3.0, -40.0], [0.5, 7.0]])
    model = model_by_address(normal, data, np.zeros(2))
    trace = nutpie.sample(model, chains=2, draws=3000, seed=1, progress_bar=False)
    standard = (trace.posterior["position"].to_numpy().reshape(-1, 2) - data[0]) / data[1]
    assert standard.mean(axis=0) == pytest.approx(0, abs=0.07)
    assert standard.std(axis=0) == pytest.approx(1, abs=0.07)
