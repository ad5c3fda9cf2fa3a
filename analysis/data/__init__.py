"""The cohort and its design. `loading` turns any input into them."""
