"""Learning from a log as it grows."""
