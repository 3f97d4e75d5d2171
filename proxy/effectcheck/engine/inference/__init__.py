"""A verdict with no rule: where to look for the effect of a call, and what the looks show together."""
