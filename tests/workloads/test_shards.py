from collections import Counter

import pytest

from gemm_cli.errors import InputError
from gemm_cli.workloads import profiles
from gemm_cli.workloads.shards import cost, share


@pytest.mark.parametrize("count", [1, 3, 16])
def test_shares_cover_the_sweep_once_in_order_at_equal_cost(count):
    survey = profiles.load("survey", {})
    shares = [share(survey, index + 1, count) for index in range(count)]
    assert Counter(task for tasks in shares for task in tasks) == Counter(survey)
    costs = [sum(cost(task.problem) for task in tasks) for tasks in shares]
    assert max(costs) < 1.02 * min(costs)
    assert shares[-1] == [task for task in survey if task in set(shares[-1])]


def test_an_empty_share_is_refused():
    smoke = profiles.load("smoke", {})
    assert len(share(smoke, 8, 10**9)) == 1
    with pytest.raises(InputError, match="--shard 9/9 is empty"):
        share(smoke, 9, 9)
