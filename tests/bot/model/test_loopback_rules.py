"""The loopback Claude turns away what the real one would, so every test that asks it checks our requests."""

import anthropic
import pytest

from tests.wire.claude import Says

HELLO = {"role": "user", "content": "Hello"}
REQUEST = {"model": "claude-sonnet-5-6", "max_tokens": 16, "messages": [HELLO]}


@pytest.fixture
def send(claude):
    with anthropic.Anthropic() as client:
        yield lambda **changes: client.messages.create(**REQUEST, extra_body=changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"temperature": 0},
        {"output_config": {"effort": "tiny"}},
        {"tools": [{"name": "search"}]},
        {"system": [{"type": "text", "text": "Be brief.", "cache": True}]},
        {"messages": [{"role": "user", "content": [{"type": "image", "source": {"type": "base64"}}]}]},
    ],
)
def test_request_that_is_not_of_the_sdks_types_is_rejected(send, changes):
    assert send().content[0].text == "Noted."
    with pytest.raises(anthropic.BadRequestError, match="parameter types"):
        send(**changes)


@pytest.mark.parametrize("changes", [{"model": "claude-haiku-5-5"}, {"system": "Be brief."}])
def test_thinking_is_bound_to_its_model_and_conversation(send, claude, changes):
    claude.answer = lambda _: Says("Noted.", thinking="Hm.")
    messages = [HELLO, {"role": "assistant", "content": send().to_dict()["content"]}, HELLO]
    assert send(messages=messages).stop_reason == "end_turn"
    with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
        send(messages=messages, **changes)
