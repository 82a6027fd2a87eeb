"""A model for each form of log: what its weights multiply, and what it predicts."""
