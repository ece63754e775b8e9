import pytest

from memory.language import intents


@pytest.mark.parametrize(
    "text",
    [
        "List every venue we considered",
        "can you list the vendors?",
        "What were the year's main topics?",
        "how many times did the build break?",
        "How many candidates did we interview?",
        "which venues have we used?",
        "which open-source tools has Mei tried?",
        "who all was there?",
        "show me all the outages",
        "列出我们考虑过的场地",
        "今年主要聊了哪些话题？",
        "服务器一共宕机了多少次？",
    ],
)
def test_lists_counts_and_overviews_are_broad(text):
    assert intents.is_broad(text, names_a_period=False)


@pytest.mark.parametrize(
    "text",
    [
        "When is the all-hands?",
        "who runs the mailing list now?",
        "How many seats does the room have?",
        "how many days did the trip take?",
        "is the standup every Monday?",
        "how often is the backup run?",
        "what status has the ticket?",
        "did it work at all?",
        "summarise Mei's objection",
        'who wrote "list every venue"?',
        "这个域名的所有者是谁？",
        "预算是多少？",
    ],
)
def test_ordinary_questions_are_not_broad(text):
    assert not intents.is_broad(text, names_a_period=False)


@pytest.mark.parametrize("text", ["what happened in March?", "总结一下上个月"])
def test_a_review_of_a_period_is_broad(text):
    assert intents.is_broad(text, names_a_period=True)


@pytest.mark.parametrize(
    "text",
    [
        "who is this?\n[Forwarded from bo] hello\nwhat did I miss",
        "Forwarded from bo:\n> catch me up",
        "> what did I miss?\nanswer him",
        ">>> hello\ncatch me up",
        'what does "catch me up" do?',
        "他说“我错过了什么”是什么意思",
    ],
)
def test_forwarded_and_quoted_words_ask_for_no_catch_up(text):
    assert not intents.asks_to_catch_up(text)
    assert intents.asks_to_catch_up(f"catch me up\n{text}")
