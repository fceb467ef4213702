"""MuCoCO with a classifier and USIM, from uniform rows, one length after another."""

import torch

from tests.generators.plain.common import ids, load


def guide(name, head, tokenizer):
    """A model whose vocabulary has the generator's tokens, as a function of one-hot rows."""
    model, own = load(name, head)
    table = model.get_input_embeddings().weight
    mapped = table[own.convert_tokens_to_ids(tokenizer.convert_ids_to_tokens(range(len(tokenizer))))]
    first, last = table[[own.cls_token_id]], table[[own.sep_token_id]]
    return lambda rows: model(inputs_embeds=torch.cat([first, rows @ mapped, last])[None])


def mucoco(settings, problem, lengths):
    """The objective and the two constraints' losses, for each sequence that was visited."""
    model, tokenizer = load(settings["model"])
    table, end = model.get_input_embeddings().weight, tokenizer.eos_token_id
    classify = guide(settings["classifier.model"], "AutoModelForSequenceClassification", tokenizer)
    encode = guide(settings["usim.model"], "AutoModel", tokenizer)
    label = load(settings["classifier.model"], "AutoModelForSequenceClassification")[0].config.label2id
    prompt = [tokenizer.bos_token_id, *ids(tokenizer, settings["prompt"].format(source=problem.source))]
    source = torch.nn.functional.one_hot(torch.tensor(ids(tokenizer, f" {problem.source}")), len(table)).float()
    pieces = tokenizer.batch_decode([[token] for token in range(len(table))], skip_special_tokens=True)
    barred, visited = torch.tensor([not piece or "\n" in piece for piece in pieces]), {}
    for length in lengths:
        logs, multipliers = torch.zeros(length, len(table)).masked_fill(barred, -torch.inf), torch.zeros(2)
        for step in range(settings["steps"]):
            y = torch.nn.functional.one_hot(logs.argmax(-1), len(table)).float().requires_grad_()
            predicted = model(inputs_embeds=torch.cat([table[prompt], y @ table])[None]).logits[0].log_softmax(-1)
            objective = -((y * predicted[len(prompt) - 1 : -1]).sum() + predicted[-1, end]) / (length + 1)
            vectors = [encode(rows).last_hidden_state.mean(1) for rows in (y, source)]
            attribute = -classify(y).logits[0].log_softmax(-1)[label[settings["classifier.label"]]]
            losses = torch.stack([attribute, 1 - torch.cosine_similarity(*vectors)[0]])
            visited[tuple(logs.argmax(-1).tolist())] = [objective.item(), *losses.tolist()]

            limit = "loose" if step < settings["warm_up"] else "threshold"
            excess = losses.detach() - torch.tensor([settings[f"{name}.{limit}"] for name in ("classifier", "usim")])
            (objective + (multipliers + settings["damping"] * excess).clamp(min=0) @ losses).backward()
            logs = logs - settings["learning_rate"] * y.grad * min(settings["clip"] / y.grad.norm(), 1)
            multipliers = (multipliers + settings["multiplier_rate"] * excess).clamp(min=0)
    return visited
