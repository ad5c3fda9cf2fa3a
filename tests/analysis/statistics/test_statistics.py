"""Each test against code that it does not use: R, or a routine of SciPy or statsmodels."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from tests.analysis.loading_samples import three_choice_table
from volteface.analysis import InputError, behaviour
from volteface.analysis.data.levels import ordered_levels
from volteface.analysis.statistics.group_tests import group_tests
from volteface.analysis.statistics.regression import regression
from volteface.analysis.statistics.samples import spearman, split_test

CAR = """
suppressMessages(library(car)); options(contrasts = c("contr.sum", "contr.poly"))
long <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
within <- setdiff(names(long), c("participant", "group", "value"))
long$cell <- interaction(long[within])
y <- tapply(long$value, long[c("participant", "cell")], mean)
group <- long$group[match(rownames(y), long$participant)]
cells <- long[match(colnames(y), long$cell), within, drop = FALSE]
fit <- if (nlevels(group) > 1) lm(y ~ group) else lm(y ~ 1)
s <- suppressWarnings(summary(Anova(fit, idata = cells, type = 3,
  idesign = reformulate(paste(within, collapse = "*"))), multivariate = FALSE))
u <- unclass(s$univariate.tests); p <- u[, 6]; eps <- p * 0 + 1
for (name in rownames(s$pval.adjustments)) if (!is.na(s$pval.adjustments[name, 1])) {
  eps[name] <- s$pval.adjustments[name, 1]; p[name] <- s$pval.adjustments[name, 2]
}
cat(jsonlite::toJSON(data.frame(effect = rownames(u), statistic = u[, 5], df1 = u[, 2] * eps,
  df2 = u[, 4] * eps, p = p, effect_size = u[, 1] / (u[, 1] + u[, 3])), digits = NA))
"""


def assert_matches_car(tmp_path, long, ours, terms_with=""):
    (tmp_path / "anova.R").write_text(CAR)
    long.to_csv(tmp_path / "long.csv", index=False)
    run = subprocess.run(["Rscript", "anova.R", "long.csv"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    theirs = {row["effect"]: row for row in json.loads(run.stdout) if row["effect"] != "(Intercept)"}
    assert sorted(ours["effect"].str.replace(" × ", ":")) == sorted(
        term for term in theirs if terms_with in term
    )
    for row in ours.to_dict("records"):
        for name in ("statistic", "df1", "df2", "p", "effect_size"):
            assert row[name] == pytest.approx(
                theirs[row["effect"].replace(" × ", ":")][name], rel=1e-6, abs=1e-9
            )


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with car and jsonlite")
@pytest.mark.parametrize(
    "conditions, groups",
    [(["placebo", "drug"], "a"), (["placebo", "low", "high"], "aabacbc"), (["placebo"], "aab")],
)
def test_kanens_anovas_match_car(tmp_path, conditions, groups):
    people = [f"p{number}" for number in range(17)]
    table = three_choice_table(people, conditions, n=80)
    table["group"] = table["participant"].map(dict(zip(people, groups * 17, strict=False)))
    result = behaviour(table[80:])
    measures = result.measures[result.measures["participant"] != "p0"]
    keys = ["participant", "group", *(["condition"] if len(conditions) > 1 else [])]
    choices = measures.melt(keys, list(measures.filter(regex="^(acquisition|reversal)_")), "cell")
    choices[["phase", "stimulus"]] = choices.pop("cell").str.split("_", expand=True)
    assert_matches_car(tmp_path, choices, result.tests.query("measure == 'choices'"), terms_with="stimulus")
    stays = measures.melt(keys, ["win_stay", "lose_stay"], "valence")
    assert_matches_car(tmp_path, stays, result.tests.query("measure == 'stay'"))
    assert ("Not in every condition" in " ".join(result.notes)) == (len(conditions) > 1)


def test_kanens_paired_tests_and_regressions():
    table = three_choice_table([f"p{number}" for number in range(12)], n=80, missed=0)
    result = behaviour(table)
    wide = result.measures.pivot(index="participant", columns="condition")
    x, y = wide["correct_acquisition"].astype(float), wide["perseverative_errors"].astype(float)
    tests = result.tests.query("measure == 'perseverative_errors'")
    paired, expected = tests.iloc[0], stats.ttest_rel(y["drug"], y["placebo"])
    assert list(paired[["test", "level", "reference"]]) == ["paired t test", "drug", "placebo"]
    assert list(paired[["statistic", "p", "low_95", "high_95", "effect_size"]]) == pytest.approx(
        [*expected, *expected.confidence_interval(), expected.statistic / 12**0.5]
    )
    pairs = [
        (x["placebo"], y["placebo"]),
        (x["drug"], y["drug"]),
        (x["drug"] - x["placebo"], y["drug"] - y["placebo"]),
    ]
    for row, pair in zip(tests[1:].itertuples(), pairs, strict=True):
        line = stats.linregress(*pair)
        assert [row.estimate, row.p, row.effect_size] == pytest.approx([line.slope, line.pvalue, line.rvalue])
    # With no misses the counts add up to 40, and so say nothing of phase or condition alone.
    assert all("stimulus" in effect for effect in result.tests.query("measure == 'choices'")["effect"])
    flipped = behaviour(table, reference="DRUG").tests.query("measure == 'perseverative_errors'").iloc[0]
    assert flipped["estimate"] == pytest.approx(-paired["estimate"])
    with pytest.raises(InputError, match="no group or condition"):
        behaviour(table, reference="saline")


def run_groups(samples):
    rows = [
        (f"{name}{n}", name, value)
        for name, values in zip("abc", samples, strict=False)
        for n, value in enumerate(values)
    ]
    return group_tests(pd.DataFrame(rows, columns=["participant", "group", "value"]), "value")


def normal(n, mean, sd):
    return stats.norm.ppf((np.arange(n) + 0.5) / n, mean, sd)


def test_normal_groups_of_equal_variance_get_anova_and_tukey_kramer():
    samples = normal(30, 0, 1), normal(29, 0.4, 1.1), normal(24, 0.9, 1)
    tests, tukey = run_groups(samples), stats.tukey_hsd(*samples)
    assert tests["test"].tolist() == ["one-way ANOVA"] + ["Tukey-Kramer"] * 3
    f, p = stats.f_oneway(*samples)
    assert list(tests.loc[0, ["statistic", "p", "effect_size"]]) == pytest.approx(
        [f, p, 2 * f / (2 * f + 80)]
    )
    np.testing.assert_allclose(tests["p"][1:], tukey.pvalue[[1, 2, 2], [0, 0, 1]])
    np.testing.assert_allclose(tests["estimate"][1:], tukey.statistic[[1, 2, 2], [0, 0, 1]])


def test_unequal_variances_get_welch():
    samples = normal(30, 0, 1), normal(20, 1, 3), normal(24, 0.9, 1)
    two, three = run_groups(samples[:2]), run_groups(samples)
    assert (
        two["test"].tolist() + three["test"].tolist()
        == ["Welch t test", "Welch ANOVA"] + ["Games-Howell"] * 3
    )
    # From R's t.test and oneway.test.
    assert list(two.loc[0, ["statistic", "p", "df1", "low_95", "high_95"]]) == pytest.approx(
        [1.4469438457, 0.1621069561, 21.8513208087, -0.4338438353, 2.4338438353]
    )
    assert list(three.loc[0, ["statistic", "df1", "df2", "p"]]) == pytest.approx(
        [5.738458035880, 2, 37.921417988675, 0.006649435008]
    )
    games_howell = stats.tukey_hsd(*samples, equal_var=False)
    np.testing.assert_allclose(three["p"][1:], games_howell.pvalue[[1, 2, 2], [0, 0, 1]])


def test_skewed_groups_get_kruskal_wallis_and_pairs_on_ranks():
    samples = [np.exp(normal(n, mean, 1.2)).round(1) for n, mean in ((30, 0), (29, 0.3), (24, 1))]
    tests = run_groups(samples)
    assert tests["test"].tolist() == ["Kruskal-Wallis"] + ["Tukey-Kramer on ranks"] * 3
    # From R's kruskal.test, and below from its wilcox.test.
    assert list(tests.loc[0, ["statistic", "p", "effect_size"]]) == pytest.approx(
        [8.04515449077, 0.01790675532, 8.04515449077 / 82]
    )
    ranks = stats.rankdata(np.concatenate(samples))
    z = (ranks[59:].mean() - ranks[:30].mean()) / np.sqrt(
        83 * 84 / 12 * stats.tiecorrect(ranks) * (1 / 30 + 1 / 24)
    )
    assert tests["p"][2] == pytest.approx(stats.studentized_range.sf(z * 2**0.5, 3, np.inf))
    (split,) = split_test({"no": samples[0], "yes": samples[2]})
    assert [split.statistic, split.p, split.effect_size] == pytest.approx(
        [518, 0.006092357464, 2 * 518 / (30 * 24) - 1]
    )


def test_groups_with_the_same_skewed_values_do_not_differ():
    values = np.append(np.zeros(20), [1, 50])
    row = run_groups([values] * 3).iloc[0]
    assert [row["test"], row["statistic"], row["p"]] == [
        "Kruskal-Wallis",
        pytest.approx(0, abs=1e-9),
        pytest.approx(1),
    ]


def test_choosing_the_test_keeps_false_positives_near_five_percent():
    rng = np.random.default_rng(0)
    values = np.hstack([rng.normal(size=(83, 300)), rng.lognormal(size=(83, 300))])
    table = (
        pd.DataFrame(values)
        .add_prefix("m")
        .assign(participant=range(83), group=np.repeat(list("abc"), [30, 29, 24]))
    )
    tests = group_tests(table, table.columns[:600], post_hoc=False, correct=True)
    assert len(tests) == 600
    assert 0.025 < (tests["p"] < 0.05).mean() < 0.08
    np.testing.assert_allclose(tests["p_adjusted"], multipletests(tests["p"], method="holm")[1])


def test_two_factors_between_people_match_statsmodels():
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    rng = np.random.default_rng(1)
    table = pd.DataFrame({"participant": range(40), "y": rng.normal(size=40)})
    table["group"], table["condition"] = rng.choice(list("abc"), 40), rng.choice(["placebo", "drug"], 40)
    expected = anova_lm(ols("y ~ C(group, Sum) * C(condition, Sum)", table).fit(), typ=3)
    np.testing.assert_allclose(group_tests(table, "y", post_hoc=False)["p"], expected["PR(>F)"][1:4])


def test_repeated_sessions_never_count_as_more_people():
    table = pd.DataFrame(
        {"participant": np.repeat(range(6), 4), "condition": list("aabb") * 6, "session": list("1234") * 6}
    )
    table["y"] = np.random.default_rng(2).normal(size=24)
    means = table.pivot_table("y", "participant", "condition")
    row = group_tests(table, "y").iloc[0]
    assert [row["n"], row["p"]] == pytest.approx([6, stats.ttest_rel(means["b"], means["a"]).pvalue])


def test_correlation_and_regression():
    x, y = np.arange(25.0) % 9, np.arange(25.0) ** 2 % 7
    (found,) = spearman(np.append(x, np.nan), np.append(y, 1))
    # From R's cor.test.
    assert [found.estimate, found.p] == pytest.approx([-0.1340733593, 0.5228610370])
    assert spearman(np.arange(4.0), np.arange(4.0) ** 2)[0].p == pytest.approx(2 / 24)
    line, expected = regression(x, y), stats.linregress(x, y)
    assert [line.intercept, line.se] == pytest.approx([expected.intercept, expected.stderr])
    assert np.isnan(regression([1, 1, 1], [1, 2, 3]).slope)


@pytest.mark.parametrize(
    "values, reference, expected",
    [
        (["LSD", "Placebo"], None, ["Placebo", "LSD"]),
        (["FEP", "HC1", "ARMS"], "placebo", ["HC1", "ARMS", "FEP"]),
        (["FEP", "HC1", "ARMS"], "placebo, fep", ["FEP", "ARMS", "HC1"]),
        (["10 mg", "2.5 mg", "2.25 mg"], None, ["2.25 mg", "2.5 mg", "10 mg"]),
    ],
)
def test_the_reference_level_comes_first(values, reference, expected):
    assert ordered_levels(values, reference) == expected
