"""Our whole `hierarchy` command against CmdStan's sampling alone, and how a gradient scales.

python -m benchmarks.hierarchy_speed CMDSTAN_DIR [--seeds 5]
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import arviz
import numpy as np
import pandas as pd

from benchmarks.measuring import ANALYSIS, REFERENCE, measure
from volteface.analysis import load, simulate
from volteface.analysis.data.design import design_of
from volteface.analysis.inference.hierarchy.density import log_densities, n_rows
from volteface.analysis.kernels.likelihood import Likelihood
from volteface.analysis.kernels.programs import Order
from volteface.analysis.models.coding import code_trials
from volteface.analysis.tasks import paradigm_of
from volteface.analysis.workflows.pooling.specification import Specification

COHORT = REFERENCE / "three_choice_cohort.tsv"
PUBLISHED = ("--models", "3", "--hierarchy", "published", "--phase", "all")


def smallest_ess(draws: list[np.ndarray]) -> float:
    """ArviZ judges both samplers."""
    return min(float(arviz.ess(quantity, method="bulk")) for quantity in draws)


def build_stan(cmdstan: Path, folder: Path) -> None:
    shutil.copy(Path(__file__).with_name("three_choice.stan"), folder)
    measure("make", "STANCFLAGS=--O1", "STAN_NO_RANGE_CHECKS=true", folder / "three_choice", cwd=cmdstan)
    trials = pd.read_csv(COHORT, sep="\t").sort_values(["participant", "condition", "trial"])
    choice, win = (
        column.to_numpy().reshape(19, 2, 80).tolist()
        for column in (trials["choice"].map("?ABC".index), trials["outcome"])
    )
    data = {"model_number": 3, "P": 19, "C": 2, "T": 80, "choice": choice, "win": win}
    (folder / "data.json").write_text(json.dumps(data))


def stan(folder: Path, seed: int) -> tuple[float, float]:
    arguments = (
        f"sample num_chains=4 num_warmup=1000 num_samples=1000 init=0 random seed={seed} data file=data.json"
    )
    cost = measure(folder / "three_choice", *arguments.split(), cwd=folder)
    chains = [pd.read_csv(folder / f"output_{chain}.csv", comment="#") for chain in range(1, 5)]
    names = chains[0].filter(regex="^(rate|sensitivity|stickiness|spread)").columns
    return smallest_ess([np.array([chain[name] for chain in chains]) for name in names]), cost.cpu


def ours(folder: Path, seed: int) -> tuple[float, float]:
    out = folder / f"ours-{seed}"
    cost = measure(ANALYSIS, "hierarchy", COHORT, *PUBLISHED, "--seed", seed, "--out", out)
    posterior = arviz.from_netcdf(out / "draws" / "published_3_all.nc").posterior
    group = [posterior[name].to_numpy() for name in posterior if not name.startswith("session_")]
    print(f"  our command: {cost}")
    return smallest_ess(
        [each for values in group for each in np.moveaxis(np.atleast_3d(values), 2, 0)]
    ), cost.cpu


def gradient_seconds(trials: pd.DataFrame) -> float:
    cohort = load(trials)
    likelihood = Likelihood(
        paradigm_of("three-choice").models.choose(3)[0], code_trials(cohort), linked=False
    )
    fit = Specification("published", "all", likelihood, design_of(cohort, None), {})
    positions = np.random.default_rng(0).normal(0, 0.3, (500, n_rows(fit.structure), 4))
    positions[:, fit.structure.n_columns] -= 2
    times = []
    for _ in range(10):
        kernel, start = likelihood.block_kernel(Order.GRADIENT), time.process_time()
        log_densities(fit.structure, kernel, fit.blocks, positions)
        times.append((time.process_time() - start) / len(positions))
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cmdstan", type=Path, help="the folder that holds CmdStan's makefile")
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build_stan(given.cmdstan, folder)
        ours(folder, 0)  # warms the compiled kernels
        rates: dict[str, list[float]] = {"stan": [], "ours": []}
        for seed in range(1, given.seeds + 1):
            for sampler in (stan, ours):
                ess, cpu = sampler(folder, seed)
                rates[sampler.__name__].append(ess / cpu)
                print(f"seed {seed}, {sampler.__name__}: ESS {ess:.0f} in {cpu:.1f} CPU s")
        theirs, own = map(statistics.median, rates.values())
        print(f"Median ESS per CPU second: Stan {theirs:.1f}, ours {own:.0f}, ratio {own / theirs:.1f}")

        small, large = (
            simulate("three-choice", people=n, conditions="placebo,drug").trials for n in (19, 190)
        )
        times = gradient_seconds(small), gradient_seconds(large)
        print(
            f"A gradient: {times[0] * 1e6:.0f} and {times[1] * 1e6:.0f} µs, ratio {times[1] / times[0]:.1f}"
        )
        large.to_csv(folder / "large.csv", index=False)
        for hierarchy in ("published", "multilevel"):
            options = ("--models", "3", "--phase", "all", "--hierarchy", hierarchy, "--out", folder / "large")
            cost = measure(ANALYSIS, "hierarchy", folder / "large.csv", *options)
            print(
                f"190 people: {cost}; {next(line for line in cost.output.splitlines() if 'converge' in line)}"
            )


if __name__ == "__main__":
    main()
