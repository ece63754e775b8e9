"""Which plain words teach or correct Lore, and which stay questions."""

import pytest

from bot.features.teaching.phrases import correction_in, to_remember


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("remember that we ship on Fridays", "we ship on Fridays"),
        (": Please remember: wifi = kiwi42", "wifi = kiwi42"),
        ("remember that #ops is for alerts", "#ops is for alerts"),
        (
            "Remember the docs are at https://example.com/?page=2",
            "the docs are at https://example.com/?page=2",
        ),
        ("记住周五发布", "周五发布"),
        ("请帮我记住：门禁 = 1234", "门禁 = 1234"),
        ("remember when we moved restarts", None),
        ("remember that outage? What caused it", None),
        ("do you remember the wifi", None),
        ("remembering is hard", None),
        ("记住了吗", None),
        ("记住我上次说的密码了吗", None),
        ("remember", None),
    ],
)
def test_words_to_remember(text, words):
    assert to_remember(text) == words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("That's wrong, it's 2 February", "2 February"),
        ("No, that’s not right. It should be 2 February.", "2 February"),
        ("thats wrong its 2 February", "2 February"),
        ("Correction: the launch is on 2 February", "the launch is on 2 February"),
        ("不对，是2月2日", "2月2日"),
        ("你说错了，应该是2月2日。", "2月2日"),
        ("That's wrong", None),
        ("That's wrong, isn't it?", None),
        ("that's wrong, try again", None),
        ("wrong answers are listed where", None),
        ("不对，再查一下", None),
        ("不对称加密是什么", None),
    ],
)
def test_words_that_correct(text, words):
    assert correction_in(text) == words
