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
    # Not SciPy's ttest_1samp: importing scipy.stats takes `behaviour` on one group from 1.2 s to 2.0 s.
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
    from scipy.stats import rankdata

    # Rates that are equal but for rounding error are ties.
    return rankdata(np.round(values / (np.abs(values).max(initial=0) or 1), 12))


def spearman(x: np.ndarray, y: np.ndarray) -> list[Finding]:
    from scipy.stats import spearmanr

    both = ~np.isnan(x) & ~np.isnan(y)
    ranks = _ranks(x[both]), _ranks(y[both])
    # The regression on ranks gives the t statistic, which spearmanr keeps to itself.
    finding = _slope(*ranks, "Spearman correlation", "rho")
    finding.estimate, finding.p = spearmanr(*ranks)
    finding.low_95 = finding.high_95 = math.nan
    if finding.n <= 9:
        # The t approximation gives p = 0 for three people in the same order.
        finding.p, finding.detail = _exact_correlation_p(*ranks), "exact p, over all permutations"
    return [finding]


def _exact_correlation_p(x: np.ndarray, y: np.ndarray) -> float:
    # For nine people this takes 17 ms a correlation, and SciPy's permutation_test 270 ms.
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


def _welch_t(a: np.ndarray, b: np.ndarray, *, test: str = "Welch t test") -> Finding:
    from scipy.stats import ttest_ind

    result = ttest_ind(b, a, equal_var=False)
    finding = Finding(test=test, n=len(a) + len(b), statistic_name="t", estimate=b.mean() - a.mean())
    finding.statistic, finding.df1, finding.p = result.statistic, result.df, result.pvalue
    finding.low_95, finding.high_95 = result.confidence_interval()
    finding.effect_size_name, finding.effect_size = "d", _pooled_d(a, b)
    return finding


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


def _ranked(samples: Samples) -> Samples:
    ranks = _ranks(np.concatenate(list(samples.values())))
    edges = np.cumsum([len(values) for values in samples.values()])[:-1]
    return dict(zip(samples, np.split(ranks, edges), strict=True))


def _rank_sum(samples: Samples) -> Finding:
    from scipy.stats import mannwhitneyu

    (a, b), (ranks_a, ranks_b) = samples.values(), _ranked(samples).values()
    finding = _rank_difference(a, b, "Wilcoxon rank-sum test", math.nan)
    finding.statistic_name = "U"
    finding.statistic, finding.p = mannwhitneyu(ranks_b, ranks_a)
    return finding


def _f_test(test: str, samples: Samples, variances: str) -> Finding:
    from statsmodels.stats.oneway import anova_oneway

    groups = list(samples.values())
    result, everyone = anova_oneway(groups, use_var=variances), np.concatenate(groups)
    finding = Finding(test=test, n=len(everyone), statistic_name="F", effect_size_name="eta squared")
    finding.statistic, finding.p, (finding.df1, finding.df2) = result.statistic, result.pvalue, result.df
    finding.effect_size = max(0.0, 1 - _residuals(samples).var() / everyone.var())
    return finding


Pair = Callable[[str, str], Finding]


def _one_way(samples: Samples) -> tuple[Finding, Pair]:
    residuals = _residuals(samples)
    df = len(residuals) - len(samples)
    variance = residuals @ residuals / df

    def pair(first: str, second: str) -> Finding:
        a, b = samples[first], samples[second]
        se = math.sqrt(variance * (1 / len(a) + 1 / len(b)))
        return _t_test("Tukey-Kramer", len(a) + len(b), b.mean() - a.mean(), se, df, _pooled_d(a, b))

    return _f_test("one-way ANOVA", samples, "equal"), pair


def _welch(samples: Samples) -> tuple[Finding, Pair]:
    def pair(first: str, second: str) -> Finding:
        return _welch_t(samples[first], samples[second], test="Games-Howell")

    if len(samples) == 2:
        return _welch_t(*samples.values()), pair
    return _f_test("Welch ANOVA", samples, "unequal"), pair


def _kruskal_wallis(samples: Samples) -> tuple[Finding, Pair]:
    from scipy.stats import kruskal

    ranks = _ranked(samples)
    everyone = np.concatenate(list(ranks.values()))

    def pair(first: str, second: str) -> Finding:
        a, b = ranks[first], ranks[second]
        z = (b.mean() - a.mean()) / math.sqrt(everyone.var(ddof=1) * (1 / len(a) + 1 / len(b)))
        return _rank_difference(samples[first], samples[second], "Tukey-Kramer on ranks", z)

    finding = Finding(
        test="Kruskal-Wallis", n=len(everyone), statistic_name="chi squared", df1=len(ranks) - 1
    )
    h, p = kruskal(*ranks.values())
    # Equal mean ranks can give a statistic just below zero, for which SciPy's p is NaN.
    finding.statistic, finding.p = (h, p) if h > 0 else (0.0, 1.0)
    finding.effect_size_name, finding.effect_size = "epsilon squared", finding.statistic / (finding.n - 1)
    return finding, pair


def _post_hoc(samples: Samples, pair: Pair) -> list[Finding]:
    # SciPy's tukey_hsd gives no t or df and takes no ranks, and for three groups needs 53 ms to this 29 ms.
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
    """Choose a test by normality and equal variance. The first sample is the reference.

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
