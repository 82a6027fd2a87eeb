"""A study's results, with their statistics, tables and figures."""
