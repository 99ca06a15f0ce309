"""Running machine code, on symbols for a proof or on numbers for a replay, with the same checks in both."""
