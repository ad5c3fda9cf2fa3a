"""One for each command, returning data frames."""
