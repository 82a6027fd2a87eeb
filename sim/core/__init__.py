"""What every other package stands on: errors, limits, keys, registries, random streams, kernels and files."""
