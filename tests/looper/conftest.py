from contextlib import closing

import pytest

from support.looper import Console


@pytest.fixture
def console():
    with closing(Console()) as console:
        yield console
