import textwrap

import pytest

from sim.engine.engine import Engine
from sim.scenario.load import check, open_document


@pytest.fixture
def simulate():
    """One run of a scenario, by default of `ogd` and with no cone."""

    def run(replication=0, block_size=None, watch=None, **keys):
        scenario = check(open_document({"learners": ["ogd"], "monitor": {"cone": "none"}} | keys))
        return Engine(scenario, replication, block_size).run(watch)

    return run


@pytest.fixture
def own(tmp_path):
    """Write a user's file, and give the kind of its class `Mine`. Its first line is the file's third."""

    def write(source):
        path = tmp_path / f"own{len(list(tmp_path.iterdir()))}.py"
        path.write_text(f"import numpy as np\nimport sim\n{textwrap.dedent(source).lstrip()}")
        return f"{path}:Mine"

    return write
