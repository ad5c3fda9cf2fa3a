"""Tests and regressions on tables. SciPy's statistics load only when a test runs."""
