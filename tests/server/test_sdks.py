"""The real SDKs, through a real proxy process, to a scripted model."""

import uuid

import anthropic
import openai
import pytest
from google import genai
from google.genai import types

from support.conversations import THROTTLED, bad, code_of, conversation, result_texts
from support.models import ANSWER, always_retries, scripted

streaming = pytest.mark.parametrize("stream", [False, True])


def claude(proxy):
    return anthropic.Anthropic(base_url=proxy.url, api_key="dummy")


def gpt(proxy):
    return openai.OpenAI(base_url=f"{proxy.url}/v1", api_key="dummy")


def gemini(proxy):
    return genai.Client(api_key="dummy", http_options=types.HttpOptions(base_url=proxy.url))


def ask_anthropic(proxy, body, stream):
    if not stream:
        return claude(proxy).messages.create(max_tokens=9, **body).content[0].text
    with claude(proxy).messages.stream(max_tokens=9, **body) as events:
        return events.get_final_text()


def ask_chat(proxy, body, stream):
    answer = gpt(proxy).chat.completions.create(stream=stream, **body)
    return "".join(chunk.choices[0].delta.content for chunk in answer) if stream else answer.choices[0].message.content


def ask_responses(proxy, body, stream):
    answer = gpt(proxy).responses.create(stream=stream, **body)
    return (list(answer)[-1].response if stream else answer).output_text


def ask_gemini(proxy, body, stream):
    with gemini(proxy) as client:
        if stream:
            return "".join(chunk.text for chunk in client.models.generate_content_stream(**body))
        return client.models.generate_content(**body).text


def ask_interactions(proxy, body, stream):
    with gemini(proxy) as client:
        answer = client.interactions.create(stream=stream, **body)
        return (list(answer)[1].step if stream else answer.steps[0]).content[0].text


ASK = {
    "anthropic-messages": ask_anthropic,
    "openai-chat": ask_chat,
    "openai-responses": ask_responses,
    "gemini": ask_gemini,
    "gemini-interactions": ask_interactions,
}


@streaming
@pytest.mark.parametrize("api", ASK)
def test_a_failed_result_reaches_the_provider_as_a_directive(proxy, provider, api, stream):
    provider.handler = scripted(lambda wire, body: None)
    assert ASK[api](proxy, conversation(api, [bad(text=THROTTLED)]), stream) == ANSWER
    assert code_of(result_texts(api, provider.last.json)[0]).startswith("RATE_LIMIT_")


@pytest.mark.parametrize("api", ASK)
def test_a_refused_loop_is_raised_once_and_not_retried(proxy, api):
    before = proxy.metric("toolmend_requests_total", outcome="refused")
    with pytest.raises(Exception, match=r"toolmend: the tool .{1,2}get_fare.* \(loops.repeat.refuse\)"):
        ASK[api](proxy, conversation(api, [bad() for _ in range(8)]), False)
    assert proxy.metric("toolmend_requests_total", outcome="refused") == before + 1


@pytest.fixture
def get_fare(provider):
    def get_fare(origin: str) -> str:
        """Looks up a fare."""
        get_fare.calls += 1
        raise RuntimeError("400 Bad Request")

    get_fare.calls, provider.handler = 0, always_retries("get_fare", {"origin": "NYCX"})
    return get_fare


@streaming
def test_anthropics_tool_runner_ends_after_five_calls(proxy, get_fare, stream):
    runner = claude(proxy).beta.messages.tool_runner(
        model="m",
        max_tokens=9,
        max_iterations=47,
        stream=stream,
        tools=[anthropic.beta_tool(get_fare)],
        messages=[{"role": "user", "content": "Find a fare."}],
    )
    assert (runner.until_done().content[0].text, get_fare.calls) == (ANSWER, 5)


def test_geminis_automatic_function_calling_ends_after_five_calls(proxy, get_fare):
    config = {"tools": [get_fare], "automatic_function_calling": {"maximum_remote_calls": 47}}
    with gemini(proxy) as client:
        answer = client.models.generate_content(model="m", contents=f"Find a fare. {uuid.uuid4()}", config=config)
    assert (answer.text, get_fare.calls) == (ANSWER, 5)
