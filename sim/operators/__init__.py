"""Operators, which act on the world with what a learner believes."""
