"""Every analysis that applies to a cohort, and the findings: all that `report` computes."""
