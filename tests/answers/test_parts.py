"""Cutting a question into its parts."""

import pytest

from sourcebook.answers.question import split_parts


@pytest.mark.parametrize(
    "question",
    [
        "What happens if the primary is down and has a failed disk?",
        "Which vendors cost over $20,000 and have a 60 day notice?",
        "What do I do if a page fires and is a SEV1?",
        "What is a route that is withdrawn and which has no next hop?",
        "How do I decide what to deploy and when to deploy it?",
        'What does "who is on call and when does it end" mean?',
        "What is the hotel limit? Thanks in advance",
        "Can I fly business? I am going to Tokyo.",
        "When and where is the meeting?",
    ],
)
def test_one_question_stays_whole(question):
    assert split_parts(question) == [(question, question)]


@pytest.mark.parametrize(
    ("question", "later"),
    [
        ("Who owns the rota and when does it change?", ["when does rota change?"]),
        ("Who approves claims and who pays them?", ["who pays claims?"]),
        ("What is the meal limit and is a paper receipt needed?", ["is a paper receipt needed?"]),
        ("What is the hotel limit? And for meals?", ["for meals (hotel limit)?"]),
        ("hotel limit? mileage rate?", ["mileage rate?"]),
        ("What is the limit, who sets it, and when is it paid?", ["who sets limit", "when is limit paid?"]),
    ],
)
def test_each_later_part_stands_alone(question, later):
    assert [standalone for _, standalone in split_parts(question)[1:]] == later
