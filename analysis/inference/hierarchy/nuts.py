"""nutpie's No-U-Turn sampler on a hierarchy, called through C so that chains run on every core."""

from collections import deque
from typing import Any

import numba
import numpy as np
import nutpie
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from nutpie.compile_pymc import CompiledPyMCModel

from ...common.arrays import Array
from ...kernels.calling import SLOPE_LANES, Blocks, side_by_side
from ...kernels.compiling import c_function
from ...kernels.likelihood import Likelihood
from ...kernels.programs import Order
from .density import Structure, log_density
from .runs import Run

_NUMBERS = types.CPointer(types.float64)
DENSITY_SIGNATURE = types.int64(types.uint64, _NUMBERS, _NUMBERS, _NUMBERS, types.voidptr)
_KEEP_SIGNATURE = types.int64(types.uint64, types.uint64, _NUMBERS, _NUMBERS, types.voidptr)


@intrinsic
def _pointer(_typing: Any, address: Any) -> Any:
    return types.voidptr(address), lambda _c, builder, _s, args: builder.inttoptr(args[0], cgutils.voidptr_t)


def _describe(structure: Structure, kernel: int, blocks: Blocks) -> Array:
    """The sizes and addresses from which `_density` rebuilds its arguments."""
    sizes = [*structure.columns.shape, len(structure.links), len(blocks.starts), *blocks.trials.shape[:2]]
    addresses = [array.ctypes.data for array in (*structure[:5], *blocks)]
    return np.array([kernel, *sizes, *structure[5:], *addresses], dtype=np.int64)


def _density(size: int, position: Any, gradient: Any, density: Any, described: Any) -> int:
    kernel, n, terms, k, n_starts, n_trials, n_fields, columns, people, levels, clamped = numba.carray(
        described, 11, np.int64
    )
    at = numba.carray(described, 19, np.int64)[11:]
    structure = Structure(
        numba.carray(_pointer(at[0]), (n, terms), np.int64),
        numba.carray(_pointer(at[1]), (n, terms), np.float64),
        numba.carray(_pointer(at[2]), n, np.int64),
        numba.carray(_pointer(at[3]), k, np.int64),
        numba.carray(_pointer(at[4]), (columns + levels, k, 4), np.float64),
        columns,
        people,
        levels,
        clamped != 0,
    )
    blocks = Blocks(
        numba.carray(_pointer(at[5]), (n_trials, n_fields, SLOPE_LANES), np.float32),
        numba.carray(_pointer(at[6]), n_starts, np.int64),
        numba.carray(_pointer(at[7]), n, np.int64),
    )
    shape = (np.int64(size) // k, k)
    density[0] = log_density(
        structure, kernel, blocks, numba.carray(position, shape), numba.carray(gradient, shape)
    )
    total = density[0]
    for index in range(size):
        total += gradient[index]
    return 0 if np.isfinite(total) else 3  # nutpie counts a 3 as a divergence, and carries on


def _keep(size: int, _kept_size: int, position: Any, kept: Any, _described: Any) -> int:
    for index in range(size):
        kept[index] = position[index]
    return 0


_DENSITY, _KEEP = c_function(_density, DENSITY_SIGNATURE), c_function(_keep, _KEEP_SIGNATURE)


def model_by_address(density: Any, data: Array, start: Array) -> CompiledPyMCModel:
    """A nutpie model of a C function with the `DENSITY_SIGNATURE`, whose last argument points to `data`.

    This is the class that nutpie fills in for PyMC. Its documented `from_pyfunc` takes the interpreter's
    lock for every gradient. For 19 people and four parameters, on two cores, it sampled in 4.5 CPU s against
    1.9: an extra 23 µs a gradient, which itself takes about 10.
    """
    return CompiledPyMCModel(
        dims={},
        compiled_logp_func=density,
        compiled_expand_func=_KEEP,
        initial_point_func=lambda _seed: start.astype(float).ravel(),
        shared_data={},
        shared_var_keys={},
        user_data=data,
        n_expanded=start.size,
        shape_info=(["position"], None, [(start.size,)]),
        logp_func=None,
        expand_func=None,
        _n_dim=start.size,
        _shapes={"position": (start.size,)},
        _coords={},
    )


def sample(
    structure: Structure, likelihood: Likelihood, starts: Array, run: Run, *, tune: int, target_accept: float
) -> tuple[Array, Array]:
    """A chain from each start: positions (chain, draw, row, parameter), and the divergences behind each."""
    (draws, thinning, seed, cores), blocks = run, side_by_side(likelihood.sessions)
    described = _describe(structure, likelihood.block_kernel(Order.GRADIENT), blocks)

    def launch(start: Array, chain_seed: int) -> Any:
        """A sampler to a chain, since nutpie does not say which chain it wants a start for."""
        return nutpie.sample(
            model_by_address(_DENSITY, described, start),
            tune=tune,
            draws=draws * thinning,
            chains=1,
            cores=1,
            seed=chain_seed,
            target_accept=target_accept,
            save_warmup=False,
            progress_bar=False,
            # Blocking, it would take Ctrl+C as a wish for a shorter chain.
            blocking=False,
        )

    positions = np.empty((len(starts), draws, *starts.shape[1:]), np.float32)
    divergences = np.empty((len(starts), draws), int)
    waiting = deque(
        zip(starts, np.random.SeedSequence(seed).generate_state(len(starts)).tolist(), strict=True)
    )
    running: deque[Any] = deque()
    try:
        for chain in range(len(starts)):
            while waiting and len(running) < cores:
                running.append(launch(*waiting.popleft()))
            trace = running[0].wait()
            running.popleft()
            kept = trace.posterior["position"].to_numpy().reshape(-1, *starts.shape[1:])
            positions[chain] = kept[thinning - 1 :: thinning]
            diverged = trace.sample_stats["diverging"].to_numpy()
            divergences[chain] = diverged.reshape(draws, thinning).sum(axis=1)
    finally:
        # They read arrays that last only as long as this call.
        for sampler in running:
            sampler.cancel()
    return positions, divergences
