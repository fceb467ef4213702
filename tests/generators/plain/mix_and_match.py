"""Mix and Match from a source, with a classifier's raw logit and the Hamming distance."""

import torch

from generators.runtime.drafts import Noise
from tests.generators.plain.common import ids, load


def mix_and_match(settings, problem, seed):
    model, tokenizer = load(settings["model"], "AutoModelForMaskedLM")
    classifier, its_tokenizer = load(settings["classifier.model"], "AutoModelForSequenceClassification")
    label, noise = classifier.config.label2id[settings["classifier.label"]], Noise(seed)
    source = torch.tensor([tokenizer.cls_token_id, *ids(tokenizer, problem.source), tokenizer.sep_token_id])
    chains, rows = source.repeat(settings["chains"], 1), range(settings["chains"])

    def masked_logits(tokens, position):
        masked = tokens.clone()
        masked[:, position] = tokenizer.mask_token_id
        return model(masked).logits[:, position]

    def texts(tokens):
        return [text.strip() for text in tokenizer.batch_decode(tokens[:, 1:-1])]

    def energy(tokens):
        fluency = sum(masked_logits(tokens, at)[rows, tokens[:, at]] for at in range(1, len(source) - 1))
        attribute = classifier(**its_tokenizer(texts(tokens), padding=True, return_tensors="pt")).logits[:, label]
        distance = (tokens != source).sum(1)
        return (
            settings["hamming"] * distance - settings["fluency"] * fluency - settings["classifier.weight"] * attribute
        )

    for _ in range(settings["sweeps"]):
        for position in noise.uniform(len(source) - 2).argsort() + 1:
            logits = masked_logits(chains, position)
            logits[:, tokenizer.all_special_ids] = -torch.inf
            logs, proposed = logits.log_softmax(-1), chains.clone()
            proposed[:, position] = noise.choice(logs)
            odds = (
                energy(chains) - energy(proposed) + logs[rows, chains[:, position]] - logs[rows, proposed[:, position]]
            )
            accepted = noise.uniform(2, len(chains))[1].log() < odds
            chains[accepted] = proposed[accepted]
    return texts(chains)[energy(chains).argmin()]
