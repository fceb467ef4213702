"""What counts as an endpoint's output. The replies are shaped like OpenAI's, vLLM's, OpenRouter's and Mistral's."""

import pytest

from generators import generate
from generators.failures import FailedItems, Failure, describe_failures
from metrics import InputError
from metrics.judge import spending
from metrics.judge.prompts import rating_prompt
from metrics.rubrics import RUBRICS
from tests.metrics.judge.llama_server import llama_server
from tests.mock_endpoint import KEY, USAGE, as_first_release_cached, chat_reply
from tests.tiny_models import tiny_judge

THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}
PROVIDER_ERROR = {"code": 502, "message": f"Provider\0 returned\nerror for {KEY}"}


def written(prompts=("ask",), **settings):
    return [result and result.text for result in generate(prompts, "endpoint", {"endpoint": "lab"} | settings)]


@pytest.mark.parametrize(
    ("reply", "output"),
    [
        (chat_reply(""), ""),
        (chat_reply("Yes.", None, refusal=None, reasoning=None), "Yes."),
        (chat_reply("Yes.", "eos"), "Yes."),
        (chat_reply("\n\nYes.", reasoning_content="Hmm."), "Yes."),
        (chat_reply("<think>\nHmm.\n</think>\n\nYes.", reasoning_content="Hmm."), "Yes."),
        (chat_reply("Hmm.\n</think>\n\nYes."), "Yes."),
        (chat_reply("<think><think>Hm.</think>Hmm.</think>Yes."), "Yes."),
        (chat_reply("<think>Hm.</think>Yes, <think>Hmm.</think> it is."), "Yes, it is."),
        (chat_reply("[THINK]Hmm.[/THINK]Yes."), "Yes."),
        (chat_reply([THINKING, {"type": "text", "text": "Ye"}, THINKING, {"type": "text", "text": "s."}]), "Yes."),
    ],
)
def test_the_answer_alone_is_the_output_and_is_paid_for_once(endpoint, reply, output):
    endpoint.answer = lambda prompt: reply
    assert written() == written() == [output]
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("reasoning", ["", "<think>Hmm.</think>", "Hmm.\n</think>\n"])
def test_an_answer_may_quote_its_prompts_tags(endpoint, reasoning):
    endpoint.answer = lambda prompt: chat_reply(reasoning + prompt)
    assert written(["Put it between <think> and </think>."]) == ["Put it between <think> and </think>."]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (chat_reply(None), "sent no text"),
        (chat_reply([]), "sent no text"),
        (chat_reply(None, refusal="I can't help."), "refused: I can't help. Change the prompt"),
        (chat_reply([{"type": "refusal", "refusal": "No."}]), "refused: No."),
        (chat_reply("It was", "content_filter"), "filtered the reply"),
        (chat_reply("It was", "error"), "finish_reason 'error'"),
        (chat_reply("It was", "abort"), "finish_reason 'abort'"),
        (chat_reply(None, "tool_calls"), "finish_reason 'tool_calls'"),
        (chat_reply("It was", error=PROVIDER_ERROR), r"Provider  returned error for \*\*\*\. Try again"),
        (chat_reply("It was \ud83d"), "not valid Unicode"),
        (chat_reply("It was", "length"), "Raise max_tokens from 128, or set keep_cut_off"),
        (chat_reply(None, "length", reasoning="Hmm"), "before the answer began. Raise max_tokens"),
        (chat_reply("<think>Hmm", "length"), "before the answer began"),
        (chat_reply("<think>Hmm"), "reasoning, but no answer"),
        (chat_reply("", reasoning_content="Hmm"), "reasoning, but no answer"),
        (chat_reply("Hmm", reasoning_content="Hmm"), "reasoning, but no answer"),
        (chat_reply([THINKING]), "reasoning, but no answer"),
        ((200, {}, {"error": PROVIDER_ERROR, "usage": USAGE}), "reported: Provider"),
        ((200, {}, {"choices": [], "usage": USAGE}), "chat completion"),
        ((200, {}, {"choices": [{"finish_reason": "content_filter"}], "usage": USAGE}), "filtered the reply"),
        ((200, {}, "<html>"), "chat completion"),
        ((400, {}, {"error": {"code": "content_filter", "message": "Filtered."}}), "filtered the prompt"),
        ((403, {}, {"error": {"code": 403, "metadata": {"reasons": ["violence"]}}}), "filtered the prompt"),
        ((400, {}, {"error": {"type": "exceed_context_size_error"}}), "400.*exceed_context_size_error"),
    ],
)
def test_a_failed_item_is_named_and_is_the_only_one_asked_for_again(endpoint, reply, cause):
    endpoint.configure("concurrency = 1")
    endpoint.answer = lambda prompt: reply if prompt == "a" else chat_reply("Yes.")
    with pytest.raises(FailedItems, match=f"^Item 1: The endpoint 'lab' .*{cause}"):
        written(["a", "b"])
    endpoint.answer = lambda prompt: chat_reply("Now.")
    assert written(["a", "b"]) == ["Now.", "Yes."]


@pytest.mark.parametrize("status", [401, 404, 429, 503])
def test_a_fault_that_is_no_items_own_stops_even_a_partial_run(endpoint, status):
    endpoint.configure("concurrency = 1", "retries = 0")
    endpoint.answer = lambda prompt: chat_reply("Yes.") if prompt == "a" else (status, {}, {})
    with pytest.raises(InputError, match="Replies so far are kept"):
        written(["a", "b", "c"], partial=True)
    assert len(endpoint.requests) == 2


def test_a_partial_run_has_none_for_a_failed_item(endpoint):
    endpoint.answer = lambda prompt: chat_reply(None if prompt == "a" else "")
    assert written(["a", "b"], partial=True) == [None, ""]


@pytest.mark.parametrize(
    "usage", [{"completion_tokens": 50}, {"total_tokens": 57}, {"completion_tokens": 0, "total_tokens": 57}]
)
def test_a_failed_replys_tokens_are_counted(endpoint, usage):
    endpoint.answer = lambda prompt: (200, {}, chat_reply(None, "length")[2] | {"usage": usage | {"prompt_tokens": 7}})
    with pytest.raises(FailedItems):
        written()
    seen = []
    spending.HomeLedger().change("lab", lambda spent: seen.append(spent) or spent)
    assert seen == [(7, 50)]


@pytest.mark.parametrize(
    ("settings", "output"),
    [({"stop": "sentence"}, "Okay."), ({"keep_cut_off": True}, "Okay. So it"), ({"task": "sentiment"}, "Okay. So it")],
)
def test_a_cut_that_was_asked_for_is_kept_unless_it_may_be_reasoning(endpoint, settings, output):
    settings = settings | {"constraints": "none"}
    endpoint.answer = lambda prompt: chat_reply("Okay. So it", "length") if prompt == "ask" else chat_reply("OK")
    assert written(**settings) == written(**settings) == [output]
    assert len(endpoint.requests) == 2

    # This model's chat template holds the opening tag.
    whole = chat_reply("Okay. So it is.\n</think>\nOK")
    endpoint.answer = lambda prompt: chat_reply("Okay. So it", "length") if prompt == "ask" else whole
    with pytest.raises(FailedItems, match="Raise max_tokens"):
        written(model="small", **settings)


def test_what_the_first_release_cached_may_have_broken_off_and_is_not_served(endpoint):
    endpoint.answer = lambda prompt: chat_reply("It was late.")
    written()
    as_first_release_cached("It was")
    assert written() == written() == ["It was late."]
    assert len(endpoint.requests) == 2


def test_a_thousand_failures_make_a_short_message():
    failures = [Failure(str(key), f"It had {key} tokens.", "Shorten it.") for key in range(1000)]
    message = describe_failures(failures)
    assert len(message) < 500 and message.endswith("53, 54 and 945 more failed likewise. Shorten it.")


def test_llama_cpps_cut_off_and_its_overlong_prompt_fail_their_items(policy, tmp_path):
    prompt = rating_prompt(RUBRICS["fluency"], {}, "It rains.", False).text
    with llama_server(tiny_judge(), tmp_path) as url:
        policy(f'[endpoints.lab]\nurl = "{url}"\nmodels = ["tiny"]\nretries = 0')
        with pytest.raises(FailedItems, match=r"Item 1: .* cut the reply off.* Item 2: .* context size"):
            written([prompt, "we sail " * 3000], max_tokens=1)
        (start,) = written([prompt], max_tokens=1, keep_cut_off=True)
        assert start and "Score".startswith(start)
