import asyncio
import threading

import pytest

from toolmend.ledger.worker import Worker


def with_worker(scenario, timeout=60):
    worker = Worker("test", timeout)
    try:
        return asyncio.run(scenario(worker))
    finally:
        worker.stop()


@pytest.mark.parametrize("brief", [True, False])
def test_a_job_gives_its_answer_or_its_error(brief):
    async def scenario(worker):
        with pytest.raises(ZeroDivisionError):
            await worker.run(lambda: 1 / 0, brief=brief)
        return await worker.run(lambda: threading.current_thread().name, brief=brief)

    assert with_worker(scenario) == "test"


def test_the_event_loop_goes_on_when_a_brief_job_is_not():
    async def scenario(worker):
        unblocked = threading.Event()
        asyncio.get_running_loop().call_soon(unblocked.set)
        return await worker.run(lambda: unblocked.wait(30), brief=True)

    assert with_worker(scenario)


def test_a_job_that_was_given_up_on_before_its_turn_is_never_run():
    async def scenario(worker):
        unblocked, ran = threading.Event(), []
        waits = [worker.run(unblocked.wait, brief=True), worker.run(lambda: ran.append("late"), brief=True)]
        assert [type(each) for each in await asyncio.gather(*waits, return_exceptions=True)] == [TimeoutError] * 2
        unblocked.set()
        await worker.run(lambda: ran.append("next"))
        return ran

    assert with_worker(scenario, timeout=1) == ["next"]
