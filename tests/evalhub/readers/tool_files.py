"""Small files in the shapes that other tools write. Each holds the same two questions and answers."""

import json

SOURCES = ["Name a yellow fruit.", "What do bees make?"]
REFERENCES = ["A banana is yellow.", "Bees make honey."]
ANSWERS = ["A lemon is yellow.", "Bees make wax."]
BOTH = list(enumerate(zip(SOURCES, REFERENCES, ANSWERS, strict=True)))


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def fairseq_sentence(number, source, reference, *hypotheses):
    text = f"S-{number}\t{source}\nT-{number}\t{reference}\n"
    for hypothesis in hypotheses:
        tokenised = hypothesis.replace(".", " .")
        text += f"H-{number}\t-0.41\t{tokenised}\nD-{number}\t-0.41\t{hypothesis}\nP-{number}\t-0.2 -0.6\n"
    return text


def batch_result(custom_id, body, status=200):
    response = {"status_code": status, "request_id": "r", "body": body}
    return {"id": f"batch_req_{custom_id}", "custom_id": custom_id, "response": response, "error": None}


def chat_body(text, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": text, "refusal": refusal}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def response_body(*parts, **changes):
    content = [{"type": "output_text", "text": part} if isinstance(part, str) else part for part in parts]
    reasoning = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm."}]}
    return {
        "status": "completed",
        "error": None,
        "output": [reasoning, {"type": "message", "content": content}],
    } | changes


def harness_sample(doc_id, prompt, target, answer, **changes):
    arguments = {"gen_args_0": {"arg_0": prompt, "arg_1": {"until": ["\n"]}}}
    sample = {"doc_id": doc_id, "doc": {}, "target": target, "arguments": arguments, "filter": "none"}
    return sample | {"resps": [[answer]], "filtered_resps": [answer]} | changes


def inspect_sample(sample_id, source, target, content, stop_reason="stop", **changes):
    choice = {"message": {"role": "assistant", "content": content}, "stop_reason": stop_reason}
    return {"id": sample_id, "epoch": 1, "input": source, "target": target, "output": {"choices": [choice]}} | changes


def mt_bench_answer(question_id, *choices):
    listed = [{"index": index, "turns": turns} for index, turns in enumerate(choices)]
    return {"question_id": question_id, "answer_id": f"x{question_id}", "model_id": "tiny", "choices": listed}


FAIRSEQ = (
    "2024-05-01 10:00:00 | INFO | fairseq_cli.generate | {'beam': 5}\n"
    + "".join(fairseq_sentence(number, *texts) for number, texts in reversed(BOTH))
    + "Generate test with beam=5: BLEU4 = 31.40\n"
)
INSPECT_HEADER = {"version": 2, "status": "success", "eval": {"task": "quiz", "model": "lab/tiny"}}
INSPECT_SAMPLES = [inspect_sample(number + 1, *texts) for number, texts in BOTH]
COCO = {
    "info": {"year": 2014},
    "images": [{"id": 7, "file_name": "7.jpg"}, {"id": 9, "file_name": "9.jpg"}],
    "licenses": [{"id": 1}],
    "annotations": [
        {"image_id": 7, "id": 1, "caption": REFERENCES[0]},
        {"image_id": 9, "id": 2, "caption": REFERENCES[1]},
        {"image_id": 7, "id": 3, "caption": "A ripe banana."},
    ],
}
GEM = {
    "submission_name": "tiny",
    "param_count": 5,
    "tasks": {"toy_test": {"values": ANSWERS[::-1], "keys": ["2", "1"]}},
}

# Outputs for the items "1" and "2". Those that can say so are in the other order.
OUTPUT_FILES = {
    "generate-test.txt": FAIRSEQ,
    "generated_predictions.txt": "\n".join(ANSWERS),
    "generated_predictions.jsonl": lines(*({"prompt": s, "predict": a, "label": r} for _, (s, r, a) in BOTH[::-1])),
    "chat.jsonl": lines(*(batch_result(str(n + 1), chat_body(a)) for n, (_, _, a) in BOTH[::-1])),
    "completions.jsonl": lines(*(batch_result(str(n + 1), {"choices": [{"text": a}]}) for n, (_, _, a) in BOTH[::-1])),
    "responses.jsonl": lines(*(batch_result(str(n + 1), response_body(a[:4], a[4:])) for n, (_, _, a) in BOTH[::-1])),
    "model_outputs.json": json.dumps(
        [{"instruction": s, "output": a, "generator": "tiny"} for _, (s, _, a) in BOTH[::-1]]
    ),
    "samples.jsonl": lines(*(harness_sample(n + 1, *texts) for n, texts in BOTH[::-1])),
    "inspect.json": json.dumps(INSPECT_HEADER | {"samples": INSPECT_SAMPLES[::-1]}, indent=2),
    "results.json": json.dumps([{"image_id": n + 1, "caption": a, "id": 2 - n} for n, (_, _, a) in BOTH[::-1]]),
    "submission.json": json.dumps(GEM),
    "mtme.jsonl": lines(*({"source": s, "target": r, "hypothesis": a} for _, (s, r, a) in BOTH)),
}
