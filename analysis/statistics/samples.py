"""Tests on plain samples, each with its effect size. All are two-tailed."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np

from .findings import ALPHA, Finding, Untestable
from .regression import regression, varies

Samples = dict[str, np.ndarray]
_TOO_FEW = "there are too few people"
_CONSTANT = "the values do not vary between people"


def _t_test(test: str, n: int, estimate: float, se: float, df: float, d: float) -> Finding:
    from scipy.special import stdtr, stdtrit

    margin = stdtrit(df, 0.975) * se
    return Finding(
        test=test,
        n=n,
        estimate=estimate,
        low_95=estimate - margin,
        high_95=estimate + margin,
        statistic_name="t",
        statistic=estimate / se,
        df1=df,
        p=2 * stdtr(df, -abs(estimate / se)),
        effect_size_name="d",
        effect_size=d,
    )


def mean_is_zero(differences: np.ndarray, test: str = "paired t test") -> list[Finding]:
    differences = differences[~np.isnan(differences)]
    n = len(differences)
    if n < 2 or not varies(differences):
        raise Untestable(_TOO_FEW if n < 2 else _CONSTANT)
    mean, sd = differences.mean(), differences.std(ddof=1)
    return [_t_test(test, n, mean, sd / math.sqrt(n), n - 1, mean / sd)]


def _slope(x: np.ndarray, y: np.ndarray, test: str, size_name: str) -> Finding:
    line = regression(x, y)
    if math.isnan(line.slope):
        raise Untestable(_TOO_FEW if line.n < 3 else _CONSTANT)
    finding = Finding(test=test, n=line.n, statistic_name="t", statistic=line.t, df1=line.df, p=line.p)
    finding.estimate, finding.low_95, finding.high_95 = line.slope, line.low_95, line.high_95
    finding.effect_size_name, finding.effect_size = size_name, line.r
    return finding


def linear_regression(x: np.ndarray, y: np.ndarray) -> list[Finding]:
    return [_slope(x, y, "linear regression", "r")]


def _ranks(values: np.ndarray) -> np.ndarray:
    # Rates that are equal but for rounding error are ties.
    rounded = np.round(values / (np.abs(values).max(initial=0) or 1), 12)
    _, place, ties = np.unique(rounded, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - (ties - 1) / 2)[place]


def spearman(x: np.ndarray, y: np.ndarray) -> list[Finding]:
    both = ~np.isnan(x) & ~np.isnan(y)
    ranks = _ranks(x[both]), _ranks(y[both])
    finding = _slope(*ranks, "Spearman correlation", "rho")
    finding.estimate, finding.low_95, finding.high_95 = finding.effect_size, math.nan, math.nan
    if finding.n <= 9:
        # The t approximation gives p = 0 for three people in the same order.
        finding.p, finding.detail = _exact_correlation_p(*ranks), "exact p, over all permutations"
    return [finding]


def _exact_correlation_p(x: np.ndarray, y: np.ndarray) -> float:
    x, y = x - x.mean(), y - y.mean()
    sums, unused = np.zeros(1), y[None, :]
    for weight in x:
        width = unused.shape[1]
        sums = (sums[:, None] + weight * unused).ravel()
        others = np.array([[j for j in range(width) if j != i] for i in range(width)], int)
        unused = unused[:, others].reshape(len(sums), width - 1)
    return float((np.abs(sums) >= abs(x @ y) - 1e-9).mean())


def _residuals(samples: Samples) -> np.ndarray:
    return np.concatenate([values - values.mean() for values in samples.values()])


def _normality_p(samples: Samples) -> float:
    """Kolmogorov-Smirnov on each group's z scores, with Lilliefors' p since mean and SD are estimated."""
    from statsmodels.stats.diagnostic import lilliefors

    if not all(map(varies, samples.values())):
        return 0.0
    return float(lilliefors(_residuals({name: v / v.std() for name, v in samples.items()}))[1])


def _equal_variance_p(samples: Samples) -> float:
    """The F test. With more than two groups, the smallest p of any pair times the number of pairs."""
    from scipy.special import fdtr

    below = [
        fdtr(len(a) - 1, len(b) - 1, a.var(ddof=1) / b.var(ddof=1))
        for a, b in combinations(samples.values(), 2)
    ]
    return min(1.0, len(below) * 2 * min(min(p, 1 - p) for p in below))


def _pooled_d(a: np.ndarray, b: np.ndarray) -> float:
    return (b.mean() - a.mean()) / math.sqrt((len(a) * a.var() + len(b) * b.var()) / (len(a) + len(b) - 2))


def _welch_t(a: np.ndarray, b: np.ndarray) -> Finding:
    va, vb = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    df = (va + vb) ** 2 / (va**2 / (len(a) - 1) + vb**2 / (len(b) - 1))
    return _t_test(
        "Welch t test", len(a) + len(b), b.mean() - a.mean(), math.sqrt(va + vb), df, _pooled_d(a, b)
    )


def _rank_difference(a: np.ndarray, b: np.ndarray, test: str, z: float) -> Finding:
    ranks = _ranks(np.concatenate([a, b]))
    return Finding(
        test=test,
        n=len(ranks),
        estimate=float(np.median(b) - np.median(a)),
        statistic_name="z",
        statistic=z,
        effect_size_name="rank-biserial r",
        effect_size=2 * (ranks[len(a) :].mean() - ranks[: len(a)].mean()) / len(ranks),
    )


def _ranked(samples: Samples) -> tuple[Samples, float]:
    ranks = _ranks(np.concatenate(list(samples.values())))
    edges = np.cumsum([len(values) for values in samples.values()])[:-1]
    return dict(zip(samples, np.split(ranks, edges), strict=True)), ranks.var(ddof=1)


def _standard_difference(a: np.ndarray, b: np.ndarray, variance: float) -> float:
    return (b.mean() - a.mean()) / math.sqrt(variance * (1 / len(a) + 1 / len(b)))


def _rank_sum(samples: Samples) -> Finding:
    from scipy.stats import mannwhitneyu

    ranks, _ = _ranked(samples)
    (a, b), (ranks_a, ranks_b) = samples.values(), ranks.values()
    finding = _rank_difference(a, b, "Wilcoxon rank-sum test", math.nan)
    finding.statistic_name = "U"
    finding.statistic, finding.p = mannwhitneyu(ranks_b, ranks_a)
    return finding


def _eta_squared(samples: Samples) -> float:
    everyone = np.concatenate(list(samples.values()))
    return max(0.0, 1 - _residuals(samples).var() / everyone.var())


def _f_test(test: str, samples: Samples, f: float, df2: float) -> Finding:
    from scipy.special import fdtrc

    df1, n = len(samples) - 1, sum(map(len, samples.values()))
    finding = Finding(test=test, n=n, statistic_name="F", statistic=f, df1=df1, df2=df2, p=fdtrc(df1, df2, f))
    finding.effect_size_name, finding.effect_size = "eta squared", _eta_squared(samples)
    return finding


Pair = Callable[[str, str], Finding]


def _one_way(samples: Samples) -> tuple[Finding, Pair]:
    residuals, share = _residuals(samples), _eta_squared(samples)
    df = len(residuals) - len(samples)
    variance = residuals @ residuals / df

    def pair(first: str, second: str) -> Finding:
        a, b = samples[first], samples[second]
        se = math.sqrt(variance * (1 / len(a) + 1 / len(b)))
        return _t_test("Tukey-Kramer", len(a) + len(b), b.mean() - a.mean(), se, df, _pooled_d(a, b))

    return _f_test("one-way ANOVA", samples, share / (len(samples) - 1) / ((1 - share) / df), df), pair


def _welch(samples: Samples) -> tuple[Finding, Pair]:
    def pair(first: str, second: str) -> Finding:
        finding = _welch_t(samples[first], samples[second])
        finding.test = "Games-Howell"
        return finding

    if len(samples) == 2:
        return _welch_t(*samples.values()), pair
    n, mean, variance = np.array([(len(v), v.mean(), v.var(ddof=1)) for v in samples.values()]).T
    weight, k = n / variance, len(samples)
    spread = weight @ (mean - np.average(mean, weights=weight)) ** 2 / (k - 1)
    doubt = ((1 - weight / weight.sum()) ** 2 / (n - 1)).sum() / (k**2 - 1)
    return _f_test("Welch ANOVA", samples, spread / (1 + 2 * (k - 2) * doubt), 1 / (3 * doubt)), pair


def _kruskal_wallis(samples: Samples) -> tuple[Finding, Pair]:
    from scipy.special import chdtrc

    ranks, variance = _ranked(samples)
    n, df, share = sum(map(len, samples.values())), len(samples) - 1, _eta_squared(ranks)
    h = (n - 1) * share

    def pair(first: str, second: str) -> Finding:
        z = _standard_difference(ranks[first], ranks[second], variance)
        return _rank_difference(samples[first], samples[second], "Tukey-Kramer on ranks", z)

    finding = Finding(
        test="Kruskal-Wallis", n=n, statistic_name="chi squared", statistic=h, df1=df, p=chdtrc(df, h)
    )
    finding.effect_size_name, finding.effect_size = "epsilon squared", share
    return finding, pair


def _post_hoc(samples: Samples, pair: Pair) -> list[Finding]:
    from scipy.stats import studentized_range

    findings = []
    for first, second in combinations(samples, 2):
        finding = pair(first, second)
        finding.post_hoc, finding.reference, finding.level = True, first, second
        df = math.inf if math.isnan(finding.df1) else finding.df1
        finding.p = float(studentized_range.sf(abs(finding.statistic) * math.sqrt(2), len(samples), df))
        # An interval for one pair could exclude zero where the p for all pairs does not.
        finding.low_95 = finding.high_95 = math.nan
        findings.append(finding)
    return findings


def independent_groups(samples: Samples, *, split: bool = False, post_hoc: bool = True) -> list[Finding]:
    """Choose a test as Griffin et al. do. The first sample is the reference.

    A `split` of two samples takes the rank-sum or Welch test, as in their checks of medication.
    """
    samples = {name: values[~np.isnan(values)] for name, values in samples.items()}
    small = [name for name, values in samples.items() if len(values) < 2]
    samples = {name: values for name, values in samples.items() if name not in small}
    if len(samples) < 2:
        raise Untestable(_TOO_FEW)
    if not varies(np.concatenate(list(samples.values()))):
        raise Untestable(_CONSTANT)
    two = len(samples) == 2
    normal_p = _normality_p(samples)
    detail = (
        f"KS p = {normal_p:.3g}"
        if normal_p > 0.001
        else "KS p ≤ 0.001"
        if normal_p
        else "a group is constant"
    )
    if normal_p < ALPHA:
        finding, pair = _kruskal_wallis(samples)
        finding = _rank_sum(samples) if split and two else finding
    elif split and two:
        finding, pair = _welch(samples)
    else:
        variance_p = _equal_variance_p(samples)
        detail += f"; F test of variances p = {variance_p:.3g}"
        finding, pair = _welch(samples) if variance_p < ALPHA else _one_way(samples)
    finding.detail = detail + (f"; left out for having under two people: {', '.join(small)}" if small else "")
    if not two:
        return [finding, *(_post_hoc(samples, pair) if post_hoc else [])]
    finding.reference, finding.level = samples
    only = pair(*samples)
    finding.estimate, finding.low_95, finding.high_95 = only.estimate, only.low_95, only.high_95
    return [finding]


split_test = partial(independent_groups, split=True)
