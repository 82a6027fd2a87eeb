"""Fitting a whole log: the estimators, a model for each form of log, and the fit that users hold."""
