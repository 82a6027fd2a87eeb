"""Saving a learner, so that it goes on later where it stopped.

A file is a NumPy .npz archive: the learner's arrays, and JSON text that describes everything else. Nothing in
it is pickled, and loading runs no code that it names. docs/python.md gives the format.
"""
