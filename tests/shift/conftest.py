import pytest

from made import blobs, dataset, recipe

RECIPE = """
generator = "mixtures"
[settings]
train_rows = 200
test_rows = 100
k = { scan = 3, flood = 3 }
tasks = [
    { name = "=1+1 <b>$x^$", attacks = { scan = 0.3 }, clusters = { scan = { 1 = 1 } } },
    { name = "other scan", attacks = { scan = 0.3 }, clusters = { scan = { 2 = 1 } } },
    { name = "flood", attacks = { flood = 0.5 }, clusters = { flood = { 1 = 1 } } },
    { name = "calm", attacks = {} },
]
"""


@pytest.fixture
def scenario():
    """Four tasks. The feature ``twin`` repeats ``a``, and the last task has no attack."""
    frame = blobs()
    dataset(frame.with_columns(twin=2 * frame["a"] + 1))
    return recipe(RECIPE)
