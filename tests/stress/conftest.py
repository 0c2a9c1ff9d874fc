import resource
import sys
from contextlib import ExitStack

import psutil
import pytest

from support.proxy import Proxy


@pytest.fixture
def start(provider):
    """Starts a proxy of the test's own. `spare_megabytes` is all that it may allocate beyond what it has when ready."""
    with ExitStack() as stack:

        def start(spare_megabytes=None, **settings):
            if spare_megabytes and sys.platform != "linux":
                pytest.skip("only Linux can cap the memory of another process")
            proxy = stack.enter_context(Proxy(provider, **settings))
            if spare_megabytes:
                cap = psutil.Process(proxy.process.pid).memory_info().data + (spare_megabytes << 20)
                resource.prlimit(proxy.process.pid, resource.RLIMIT_DATA, (cap, cap))
            return proxy

        yield start
    provider.reset()  # it keeps every body
