import asyncio

import pytest

from toolmend.ledger.deadlines import Deadlines


def test_each_wait_times_out_by_itself_and_its_task_goes_on():
    async def scenario():
        deadlines, never = Deadlines(0.2), asyncio.Event()

        async def wait(delay):
            await asyncio.sleep(delay)
            assert await deadlines.within(asyncio.sleep(0, "answer")) == "answer"
            with pytest.raises(TimeoutError):
                await deadlines.within(never.wait())
            return asyncio.current_task().cancelling()

        return await asyncio.gather(wait(0), wait(0.1), wait(0.4))

    assert asyncio.run(scenario()) == [0, 0, 0]


def test_a_caller_that_leaves_is_not_taken_for_a_timeout():
    async def scenario():
        task = asyncio.create_task(Deadlines(60).within(asyncio.Event().wait()))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(scenario())
