"""Diagnostics, LOO and marginal likelihoods."""
