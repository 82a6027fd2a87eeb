"""The contract suite, which `oilo check` runs."""
