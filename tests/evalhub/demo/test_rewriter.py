import pytest

from evalhub.demo.rewriter import formalise


@pytest.mark.parametrize(
    ("informal", "formal"),
    [
        ("i can't come, they’re late and it's dark", "I cannot come, they are late and it is dark."),
        ("we won't go. she doesn't wanna", "We will not go. She does not want to."),
        ("omg!! r u sure?!? sooo weird lol", "Are you sure? So strange."),
        ("see ya on tuesday :) 🎉", "See you on Tuesday."),
        ("The dog's rug cost 1000.50 at the supermarket.", "The dog's rug cost 1000.50 at the supermarket."),
        ("that ain't right", "That ain't right."),
        ("", ""),
    ],
)
def test_the_rules_apply_to_text_outside_the_demo(informal, formal):
    assert formalise(informal) == formal
