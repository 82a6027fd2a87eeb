import signal
from pathlib import Path

import pytest
from hypothesis import settings

# Seeded, and with no deadline: the first call of a kernel compiles it.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# A script's background job ignores Ctrl-C, and so would every command that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public data files are not in ../shared/data; their terms do not let us ship them")
    return DATA
