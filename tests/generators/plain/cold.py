"""COLD with the future and keyword terms, over the whole vocabulary."""

import re

import torch

from generators.runtime.drafts import Noise
from tests.generators.plain.common import ids, load, rows_of


def filtered(logits, k, keywords):
    allowed = logits >= logits.topk(k).values[..., -1:]
    allowed[..., keywords] = True
    return allowed


def cold(settings, problem, seed):
    """The optimised logits, and their discretisation."""
    (model, tokenizer), (reverse, _) = load(settings["model"]), load(settings["reverse_model"])
    chains, length, k, noise = settings["chains"], settings["length"], settings["top_k"], Noise(seed)
    table = model.get_input_embeddings().weight
    left, right = [tokenizer.bos_token_id, *ids(tokenizer, problem.left)], ids(tokenizer, f" {problem.right}")
    keywords = [token for word in problem.keywords for token in ids(tokenizer, f" {word}")]

    inputs, rows = table[left][None], []
    for _ in range(length):
        rows.append(model(inputs_embeds=inputs).logits[:, -1])
        inputs = torch.cat([inputs, (rows[-1].softmax(-1) @ table)[:, None]], 1)
    y = torch.stack(rows, 1).repeat(chains, 1, 1).requires_grad_()
    adam, allowed = torch.optim.Adam([y], settings["learning_rate"]), torch.ones_like(y, dtype=torch.bool)

    for step in range(settings["steps"]):
        tokens = y.masked_fill(~allowed, -torch.inf).argmax(-1)
        predicted = model(torch.cat([rows_of(left, chains), tokens], 1)).logits[:, len(left) - 1 : -1]
        allowed = filtered(predicted, k, keywords)
        forward = -(predicted.masked_fill(~allowed, -torch.inf).softmax(-1) * y.log_softmax(-1)).sum(-1).mean()

        backwards = torch.cat([y.argmax(-1), rows_of([*right, tokenizer.bos_token_id], chains)], 1).flip(1)
        predicted = reverse(backwards).logits[:, len(right) : -1].flip(1)
        predicted[:, :-1] -= settings["reverse_penalty"] * predicted[:, 1:].softmax(-1)
        backward = -(predicted.softmax(-1) * y.log_softmax(-1)).sum(-1).mean()

        soft = ((y / 0.3 - y).detach() + y).softmax(-1) @ table
        seen = left if settings["future.whole_context"] else left[-1:]
        inputs = torch.cat([table[rows_of(seen, chains)], soft, table[rows_of(right, chains)]], 1)
        predicted = model(inputs_embeds=inputs).logits[:, -len(right) - 1 : -1]
        future = torch.nn.functional.cross_entropy(predicted.transpose(1, 2), rows_of(right, chains))

        matches = y.log_softmax(-1)[..., keywords].clamp(min=-20)
        match = -((matches + noise.gumbel(*matches.shape)).softmax(1) * matches).sum(1).mean()

        energy = settings["left_to_right"] * forward + settings["right_to_left"] * backward
        energy = energy + settings["future.weight"] * future + settings["keywords.weight"] * match
        adam.zero_grad()
        energy.backward()
        adam.step()
        if step < settings["steps"] - 1:
            stages = re.findall(r"([\d.]+)(?: <(\d+))?", settings["noise"])
            y.data += next(float(level) for level, end in stages if not end or step < int(end)) * noise.normal(*y.shape)

    tokens = rows_of(left, chains)
    for position in range(length):
        allowed = filtered(model(tokens).logits[:, -1], k, keywords)
        tokens = torch.cat([tokens, y[:, position].masked_fill(~allowed, -torch.inf).argmax(-1, keepdim=True)], 1)
    return y.detach(), tokens[:, len(left) :]
