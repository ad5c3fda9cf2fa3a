"""Wording, result tables and folders, and workers."""
