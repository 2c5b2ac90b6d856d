import itertools

import polars as pl
import pytest
import torch
from support import hospital, whole

from scoring.contract.progress import silent
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.models import MODELS
from scoring.models.notes import learning, skipgram, tagger_training
from scoring.models.notes.crf import CRF, UNLABELLED
from scoring.models.notes.embedding import Embedding, Pieces
from scoring.models.notes.tokens import tokenize
from scoring.models.training import seeded


@pytest.mark.parametrize("seed", range(6))
def test_the_crf_agrees_with_trying_every_path(seed):
    torch.manual_seed(seed)
    crf, lengths = CRF(5), [4, 2]
    crf.learned.data.normal_()
    emissions = torch.randn(2, 4, 5) + torch.tensor([4.0 * seed, 0, 0, 0, 0])
    real = torch.arange(4) < torch.tensor(lengths)[:, None]

    with torch.no_grad():
        decoded = crf.decode(emissions, real)
        losses = crf.loss(emissions, decoded, real)
        for row, length in enumerate(lengths):
            paths = torch.tensor(list(itertools.product(range(5), repeat=length)))
            before = torch.cat([paths[:, :1] * 0, paths[:, :-1]], 1)
            totals = (emissions[row, range(length), paths] + crf.transitions[before, paths]).sum(1)
            assert decoded[row, :length].tolist() == paths[totals.argmax()].tolist()
            expected = float(totals.logsumexp(0) - totals.max())
            assert float(losses[row]) == pytest.approx(expected, abs=1e-4)


def test_an_unlabelled_token_may_have_any_tag():
    torch.manual_seed(0)
    crf, emissions = CRF(3), torch.randn(1, 3, 3).expand(4, 3, 3)
    tags = torch.tensor([[1, middle, 0] for middle in (UNLABELLED, 0, 1, 2)])
    chances = (-crf.loss(emissions, tags, torch.ones(4, 3, dtype=torch.bool))).exp().tolist()
    assert chances[0] == pytest.approx(sum(chances[1:]))


def test_skip_gram_brings_together_words_that_keep_the_same_company():
    company = {"cat dog": "purrs barks sleeps eats", "bus van": "stops turns parks brakes"}
    with seeded(0) as random:
        texts = [
            f"{random.choice(nouns.split())} {' '.join(random.permutation(verbs.split()))}"
            for nouns, verbs in company.items()
            for _ in range(20_000)
        ]
        vectors = Embedding(16)
        skipgram.pretrain(vectors, tokenize(pl.Series(texts)), random)
    cat, dog, bus = vectors(Pieces.of(pl.Series(["cat", "dog", "bus"])), torch.arange(3)).detach()
    assert torch.cosine_similarity(cat, dog, 0) > torch.cosine_similarity(cat, bus, 0) + 0.3


@pytest.fixture
def few_steps(monkeypatch):
    """Enough to run every path, and far too few to learn much."""
    monkeypatch.setattr(tagger_training, "STEPS", 20)
    monkeypatch.setattr(learning, "MAX_CHECKS", 1)
    monkeypatch.setattr(learning, "STEPS_PER_CHECK", 3)
    records = whole(hospital(400, seed=0).records)
    return records | {"notes": records["notes"].drop_nulls("cvd")}


def test_the_papers_method_has_the_papers_sizes(few_steps):
    artifact = MODELS["notes"].train(few_steps, TrainingOptions(method="paper"))
    scorer = MODELS["notes"].load(artifact)
    lstms = (scorer.extract.tagger.lstm, scorer.detector.encoder, scorer.detector.decoder)
    assert {lstm.forwards.hidden_size for lstm in lstms} == {256}
    assert scorer.extract.tagger.embedding.table.shape[1] == 100
    assert scorer({"notes": few_steps["notes"].head(5)}).scores["probability"].count() == 5


def test_evaluation_has_the_baselines_and_the_papers_comparison(few_steps):
    detection, taggers = MODELS["notes"].evaluate(
        few_steps, TrainingOptions(), EvaluationOptions(thorough=True), silent
    )
    auroc = {row["method"]: row["AUROC"] for row in detection.rows}
    assert set(auroc) == {
        *("RFAB", "TF-IDF", "keyword rules", "SVM", "ConvNet", "LSTM"),
        *("RFAB, no attention", "RFAB, no labels", "RFAB, random embeddings"),
    }
    assert auroc["RFAB"].low > 0.98 > auroc["RFAB, no labels"].high
    assert [row["method"] for row in taggers.rows] == ["rules alone", "CRF", "BiLSTM-CRF"]
