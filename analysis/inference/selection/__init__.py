"""Random-effects model comparison."""
