import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from torch.distributions import Normal

from generators.time_control import objectives, probe
from generators.time_control.collection import Collection
from generators.time_control.options import TimeControlOptions
from generators.time_control.training import train
from metrics import score
from metrics.documents import Document
from metrics.errors import InputError
from metrics.neural.checkpoints import resolve
from metrics.neural.runtime import latents
from tests.tiny_models import long_settings, tiny_language_model, tiny_long_model, tiny_model
from tests.toy_documents import documents


def test_triples_are_ordered_within_one_document_and_reach_every_position():
    at = objectives.Positions([3, 5])
    drawn = {tuple(row) for _ in range(200) for row in torch.stack(at.triples(), 1).tolist()}
    assert drawn == {(0, 1, 2)} | {(a, b, c) for a in range(3, 8) for b in range(a + 1, 8) for c in range(b + 1, 8)}


def test_the_bridge_loss_scores_every_candidate_at_its_anchors_time():
    torch.manual_seed(0)
    points, triples = torch.randn(12, 3), objectives.Positions([4, 8]).triples()
    losses = []
    for row, (a, b, c) in enumerate(torch.stack(triples, 1).tolist()):
        t, whole = b - a, c - a
        bridge = Normal((1 - t / whole) * points[a] + t / whole * points[c], (t * (whole - t) / whole) ** 0.5)
        losses.append(-bridge.log_prob(points[triples[1]]).sum(1).log_softmax(0)[row])
    ours = objectives.gaussian_contrast(*objectives.bridge_at(points, *triples), points[triples[1]])
    assert ours.item() == pytest.approx(np.mean(losses), rel=1e-5)


def test_the_vaes_loss_is_the_negative_evidence_lower_bound():
    options, features = TimeControlOptions(width=5, dimensions=2), torch.randn(3, 4)
    vae = objectives.Vae(latents.LatentNetwork(4, 5, 2).layers, 4, options).requires_grad_(False)
    torch.manual_seed(0)
    ours = np.mean([vae(features.repeat(500, 1), objectives.Positions([3] * 500)) for _ in range(20)])
    posterior = Normal(vae.layers(features), (vae.log_variance(vae.layers[:-1](features)) / 2).exp())
    z = posterior.sample((50_000,))
    priors = [Normal(0, 1), Normal((z[:, 0] + z[:, 2]) / 2, 0.5**0.5), Normal(1, 1)]
    joint = sum(prior.log_prob(z[:, at]).sum(1) for at, prior in enumerate(priors))
    joint -= (vae.decoder(z) - features).square().sum((1, 2)) / 2
    assert ours == pytest.approx((posterior.log_prob(z).sum((1, 2)) - joint).mean().item(), rel=0.02)


@pytest.mark.parametrize("objective", ["bridge", "motion", "implicit", "vae", "raw"])
def test_each_objective_learns_and_gets_the_same_probe(objective, tmp_path):
    options = TimeControlOptions(**long_settings("time-control", objective=objective, decoder=False))
    report = train("time-control", documents(), tmp_path / "model", options)
    assert report["order_accuracy"]["5"] > 90
    assert report["order_probe"]["5"]["pairs"] == len(probe.pairs_of(Collection(documents(), 0.12), "held_out", 5))
    if objective != "raw":
        losses = [loss for _, loss in report["curves"]["Encoder:validation"]]
        assert losses[-1] < 0.95 * losses[0]


def test_the_probe_equals_the_papers_classifier_fitted_to_convergence(monkeypatch):
    monkeypatch.setattr(probe, "_PENALTIES", (1e-6,))
    collection = Collection(documents(200), 0.2)
    times = np.concatenate([np.arange(len(each)) for each in collection.documents])
    points = np.random.default_rng(0).normal(size=(len(times), 3)) + np.outer(times, [0.1, -0.2, 0])

    def shown_both_ways(part):
        _, a, b = probe.pairs_of(collection, part, 5).T
        x, y = points[np.r_[a, b]], points[np.r_[b, a]]
        return np.c_[x, y, y - x, np.ones(len(x))] * np.repeat([1, -1], len(a))[:, None]

    training = shown_both_ways("train")
    weights = minimize(lambda w: np.logaddexp(0, -training @ w).mean(), np.zeros(10), tol=1e-9).x
    found = probe.probe(collection, points, 5)
    assert found["accuracy"] == pytest.approx(100 * (shown_both_ways("held_out") @ weights > 0).mean())
    assert 60 < found["low"] < found["accuracy"] < found["high"] < 95
    assert probe.probe(collection, points, 50)["accuracy"] is None


def test_no_held_out_pair_of_sentences_is_in_a_training_document():
    texts = [["Hello.", f"Own {number}.", "Bye.", f"More {number}."] for number in range(40)]
    collection = Collection([*map(Document, texts * 2), Document(["Too", "short"])], 0.1)
    seen = {tuple(collection.documents[row].sentences) for row in collection.splits["train"]}
    assert not seen & {tuple(collection.documents[row].sentences) for row in collection.splits["held_out"]}
    assert {collection.sentences[row][:3] for row in probe.pairs_of(collection, "held_out", 2)[:, 1]} == {"Own"}
    assert collection.too_short == 1


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_features_are_the_models_mean_states_and_are_computed_once(family, monkeypatch):
    from transformers import AutoModel, AutoTokenizer

    folder, texts = tiny_model(family), ["We met.", "It was a far longer day than we had thought.", "We met."]
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    states = [model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach() for text in texts]
    for pooling, expected in {"first": [each[0] for each in states], "mean": [each.mean(0) for each in states]}.items():
        found = latents.sentence_features(resolve(folder), pooling, texts)
        torch.testing.assert_close(found, torch.stack(expected), atol=1e-5, rtol=0)
    monkeypatch.setattr(latents, "_pooled", None)
    assert latents.sentence_features(resolve(folder), "mean", texts).equal(found)


def test_bridge_coherence_prefers_unseen_documents_to_their_reversals_and_refuses_other_models():
    def coherence(texts, model):
        options = {"bridge_coherence": {"model": model}}
        return score({"s": texts}, None, ["bridge_coherence"], options=options)["s"]["bridge_coherence"].per_item

    unseen, model = documents(90)[80:], tiny_long_model("time-control")
    own = coherence([each.text for each in unseen], model)
    assert (own > coherence([" ".join(each.sentences[::-1]) for each in unseen], model)).all()
    np.testing.assert_allclose(coherence([" ".join(each.sentences) for each in unseen], model), own)
    np.testing.assert_equal(coherence(["", "we the."], model), [0, np.nan])
    with pytest.raises(InputError, match="evalhub train time-control"):
        coherence(["a. b."], tiny_language_model("gpt2"))
