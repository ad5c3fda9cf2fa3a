"""A hierarchy's density, and its samplers."""
