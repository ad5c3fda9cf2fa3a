"""`fit` and `hierarchy` on four public data sets, read in place.

    python -m benchmarks.real_data DATA_DIR OUT [--only NAME]

DATA_DIR holds cavanagh_2015.tsv (OpenNeuro ds003458), fitzgerald_2017/ (OpenNeuro ds000222), reiter_2017/
(github.com/dimarkov/predchange) and kirschner_2025.tsv.gz (github.com/HansKirschner/REFIT_Chicago_public).
The two tables are those sources converted to Volteface's plain table. The credit is their authors'.
"""

import argparse
from pathlib import Path

from benchmarks.measuring import ANALYSIS, measure
from volteface.analysis.common.tables import read_result

# The input, its loading options, and the options of `hierarchy`.
DATA_SETS = {
    "cavanagh": ("cavanagh_2015.tsv", "", ""),
    "reiter": ("reiter_2017", "--columns choice=A,outcome=R", ""),
    "fitzgerald": (
        "fitzgerald_2017",
        "--columns choice=condchosen --miss chose_old=NaN",
        "--reference young",
    ),
    "kirschner": ("kirschner_2025.tsv.gz", "", "--models 10-18"),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", choices=DATA_SETS, nargs="+", default=DATA_SETS)
    given = parser.parse_args()
    for name in given.only:
        source, loading, pooling = DATA_SETS[name]
        shared = (given.data / source, *loading.split(), "--out", given.out / name)
        for command in (
            ("fit", *shared),
            ("compare", given.out / name),
            ("hierarchy", *shared, *pooling.split()),
        ):
            cost = measure(ANALYSIS, *command)
            print(f"== {name}, {command[0]}: {cost}\n{cost.output}", flush=True)
        measure(ANALYSIS, "fit", *shared[:-1], given.out / f"{name}_again", "--seed", 1)
        one, other = (
            read_result(given.out / folder / "evidence.tsv")["log_evidence"]
            for folder in (name, f"{name}_again")
        )
        gaps = (one - other).abs()
        print(f"Another seed moves {(gaps > 0.5).sum()} of {len(gaps)} by over 0.5; at most {gaps.max():.2f}")


if __name__ == "__main__":
    main()
