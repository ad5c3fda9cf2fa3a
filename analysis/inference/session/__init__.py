"""Peaks and evidence for one session."""
