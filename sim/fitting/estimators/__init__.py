"""The estimators. Each finds the weights under one account of how the choosers err."""
