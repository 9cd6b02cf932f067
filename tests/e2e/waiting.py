"""The one way in which a test waits for something to happen."""

import time


def wait_until(condition, seconds=180):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result
