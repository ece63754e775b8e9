"""The openings that teach or correct Lore where no model reads the words."""

import pytest

from bot.features.teaching.phrases import literal_reading
from tests.support.readings import EXAMPLES


@pytest.mark.parametrize(
    ("text", "wanted", "words"),
    [
        ("remember that we ship on Fridays", "pin", "we ship on Fridays"),
        (": Please remember: wifi = kiwi42", "pin", "wifi = kiwi42"),
        ("remember that #ops is for alerts", "pin", "#ops is for alerts"),
        ("Remember that docs = https://example.com/?page=2", "pin", "docs = https://example.com/?page=2"),
        ("remember this", "pin", "this"),
        ("记住周五发布", "pin", "周五发布"),
        ("记住：谁迟到谁请咖啡", "pin", "谁迟到谁请咖啡"),
        ("That's wrong, it's 2 February", "correction", "2 February"),
        ("thats wrong its 2 February", "correction", "2 February"),
        ("不对，是2月2日", "correction", "2月2日"),
    ],
)
def test_an_opening_is_followed_by_its_words(text, wanted, words):
    reading = literal_reading(text)
    assert (reading.wanted, reading.words) == (wanted, words)


@pytest.mark.parametrize(
    "text", ["remember that outage? What caused it", "记住了吗", "remember", "记住：门禁是多少？"]
)
def test_a_question_that_opens_alike_stays_one(text):
    assert literal_reading(text) is None


def test_no_labelled_message_is_taken_for_what_it_is_not():
    taken = {one.text: (read.wanted, one.wanted) for one in EXAMPLES if (read := literal_reading(one.text))}
    assert taken and all(found == labelled for found, labelled in taken.values()), taken
