from annotation.imports.preferences import plan_preferences
from tests.fixtures import leaderboard_of


def test_two_losses_give_no_certainty(toy, store, write):
    battles = [(1, "good", "fair", "model_a"), (2, "fair", "good", "tie"), (3, "poor", "good", "model_b")]
    battles.append((4, "fair", "poor", "model_a"))
    rows = [
        {"question_id": item, "model_a": first, "model_b": second, "winner": winner, "judge": f"u{item % 2}"}
        for item, first, second, winner in battles
    ]
    store(plan_preferences, toy, write("arena.jsonl", rows))
    cell = leaderboard_of(toy)["poor"]["human:preference"]
    assert cell["n"] == 2
    assert cell["low"] < cell["value"] < 50 < cell["high"]
