import json
import math

import pytest

from support.conversations import conversation, ok
from toolmend.engine.state import State
from toolmend.mending.checkpoints import KEPT_TURNS, Checkpoint, Checkpoints
from toolmend.wire import APIS
from toolmend.wire.document import Document
from toolmend.wire.split import Layout, find_history
from toolmend.wire.turns import read_turns, start_of

CHAT = "openai-chat"
STEPS = [ok("get_page", f"Page {n} \ud83d of a book.", page=n) for n in range(4)]


def encoded(turns, wire=CHAT, indent=None, **before):
    return json.dumps(before | conversation(wire, STEPS[:turns]), indent=indent).encode()


def see(checkpoints, body, wire=CHAT):
    """Reads and saves a request. Gives the turns that had to be read, and the document."""
    api = APIS[wire]
    origin = find_history(api, body)
    match = next(checkpoints.find(api, memoryview(body)[origin:]), None)
    document = Document(api, body, match and Layout(origin, match.bounds))
    turns = read_turns(document, match.checkpoint.cursor if match else start_of(document)).turns
    saved = [Checkpoint(placed.after, State(), (), math.inf) for placed in turns[-KEPT_TURNS:]]
    checkpoints.save(document, saved, match, "")
    return turns, document


def having_seen(body, wire=CHAT):
    see(checkpoints := Checkpoints(1 << 20), body, wire)
    return checkpoints


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("before", [{}, {"metadata": {"messages": [1], "input": [1], "contents": [1]}}])
def test_only_the_new_turn_is_read_and_it_is_the_same_as_without_the_shortcut(wire, indent, before):
    body = encoded(4, wire, indent, **before)
    turns, document = see(having_seen(encoded(3, wire, indent), wire), body, wire)
    whole = Document(APIS[wire], body)
    assert turns == read_turns(whole, start_of(whole)).turns[-1:]
    assert (document.layout.origin, document.layout.bounds) == (whole.layout.origin, whole.layout.bounds)
    assert document.read(1) == whole.read(1)


def test_a_retry_reads_its_newest_turn_again():
    assert len(see(having_seen(encoded(3)), encoded(3))[0]) == 1


def test_a_change_of_the_same_length_is_read_from_where_it_is():
    assert len(see(having_seen(encoded(3)), encoded(4).replace(b"Page 1", b"Page 7"))[0]) == 3


def test_another_api_does_not_take_the_checkpoint():
    assert len(see(having_seen(encoded(3)), encoded(4), "ollama-chat")[0]) == 4


def test_a_space_before_the_first_item_does_not_move_the_items():
    body = encoded(4).replace(b'"messages": [', b'"messages": [ ')
    turns, document = see(having_seen(encoded(3)), body)
    assert (len(turns), document.read(0)) == (1, Document(APIS[CHAT], body).read(0))


@pytest.mark.parametrize("tail", [b"", b', "messages": [{"role": "tool", "content": "Again."}]}'])
def test_the_rest_of_the_body_is_still_checked(tail):
    with pytest.raises(ValueError, match=r"truncated|given twice"):
        see(having_seen(encoded(3)), encoded(4)[:-1] + tail)


@pytest.mark.parametrize("opening", ["Go.", "The same long brief. " * 2000])
def test_each_of_many_conversations_takes_room_once_and_is_found(opening):
    def body(steps):
        whole = conversation(CHAT, steps)
        whole["messages"][0]["content"] = opening
        return json.dumps(whole).encode()

    checkpoints, runs = Checkpoints(100 * 6000), [[ok("get_page", page=n) for n in range(12)] for _ in range(100)]
    read = [[len(see(checkpoints, body(steps[:length]))[0]) for steps in runs] for length in range(1, 13)]
    assert read == [[1] * 100] * 12


def test_a_fleet_that_differs_only_in_its_task_is_found():
    """With scripted call ids, such histories end alike. There are more of them here than one shelf holds."""
    steps = [ok("get_page", "The same long page. " * 2500, page=n) for n in range(2)]

    def body(task, turns):
        whole = conversation(CHAT, steps[:turns])
        whole["messages"][0]["content"] = f"Settle ticket {task:03}."
        return json.dumps(whole).encode()

    checkpoints = Checkpoints(4 << 20)
    read = [[len(see(checkpoints, body(task, turns))[0]) for task in range(300)] for turns in (1, 2)]
    assert read == [[1] * 300] * 2


def test_past_the_budget_the_conversations_used_longest_ago_are_read_again():
    checkpoints, runs = Checkpoints(20_000), [[ok("get_page", "Fine. " * 50) for _ in range(2)] for _ in range(10)]
    for steps in runs:
        see(checkpoints, json.dumps(conversation(CHAT, steps[:1])).encode())
    read = [len(see(checkpoints, json.dumps(conversation(CHAT, steps)).encode())[0]) for steps in (runs[-1], runs[0])]
    assert read == [1, 2]
