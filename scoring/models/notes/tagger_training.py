"""Training the tagger with no annotations: the lexicon labels the site's own sentences."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch
from torch import Tensor

from scoring.models.notes import noise
from scoring.models.notes.corrections import Corrections
from scoring.models.notes.crf import UNLABELLED
from scoring.models.notes.embedding import hashes
from scoring.models.notes.sequences import Runs
from scoring.models.notes.tagger import Sheet, Tagger, tags_of, windows
from scoring.models.notes.terms import Terms, marked, overlaps
from scoring.models.notes.tokens import Tokens, tokenize
from scoring.models.training import at_most, descend

STEPS, TOKENS_PER_BATCH = 700, 640
# Of sentences with a match, and of those without.
MAX_SENTENCES = 6000
# So many sentences come without the lexicon's hints.
UNHINTED_SHARE = 0.25
LONGEST_WINDOW = 60


@dataclass(frozen=True)
class Lessons:
    sheet: Sheet
    tags: Tensor
    runs: Runs


def make_lessons(
    notes: Tokens, corrections: Corrections, terms: Terms, random: np.random.Generator
) -> Lessons:
    lexicon = terms.dictionary.lexicon
    sentences = _sample_sentences(notes, terms, random)
    groups = [lexicon.spell_out(term.phrases) for term in lexicon.terms if term.phrases]
    taught = corrections.taught_sentences(sentences, random)
    tokens = tokenize(
        pl.Series(
            [*taught["text"], *sentences, *noise.generate(groups, sentences, lexicon, random)]
        )
    )
    found = terms(tokens)
    given = corrections.locate(tokens, taught)
    in_given = marked(given, len(tokens))
    matches = found.matches.filter(~overlaps(found.matches, in_given))
    tags = tags_of(matches, len(tokens)) + tags_of(given, len(tokens))
    # Whether a near miss is a slip, or a taught word is a mention here too, nobody has said.
    guessed = marked(matches.filter("doubtful"), len(tokens))
    named = np.isin(hashes(tokens.vocabulary), corrections.taught_words())[tokens.form]
    tags[guessed | (named & (tokens.note >= taught.height) & (tags == 0).numpy())] = UNLABELLED

    # The labels stay while the lexicon loses its match.
    forms = noise.scramble(tokens.forms(), ~found.inside & ~in_given, random)
    noisy = tokens.with_forms(noise.misspell(forms, found.inside, random))
    sheet = Sheet.of(noisy, terms(noisy).matches)
    hinted = torch.from_numpy(random.random(len(tokens.texts)) >= UNHINTED_SHARE)[tokens.note]
    sheet = replace(sheet, exact=sheet.exact * hinted, misspelt=sheet.misspelt * hinted)
    runs = windows(tokens, found.inside | in_given | (random.random(len(tokens)) < 0.02))
    short = runs.lengths <= LONGEST_WINDOW
    return Lessons(sheet, tags, Runs(runs.starts[short], runs.lengths[short]))


def train_tagger(tagger: Tagger, lessons: Lessons, random: np.random.Generator) -> None:
    table = tagger.embedding.table
    rest = [parameter for parameter in tagger.parameters() if parameter is not table]
    optimizer = torch.optim.AdamW([{"params": rest}, {"params": [table]}], fused=True)
    # Wider layers need smaller steps. So does the table, or it forgets its pre-training.
    rate = min(0.02, 1.5 / tagger.emit.in_features)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, [rate, 0.004], total_steps=STEPS, pct_start=0.1
    )
    runs = lessons.runs
    batches = list(runs.batches(torch.randperm(len(runs.starts)), TOKENS_PER_BATCH))
    for number in np.resize(random.permutation(len(batches)), STEPS):
        rows, real = runs.padded(batches[number])
        losses = tagger.crf.loss(tagger(lessons.sheet, rows, real), lessons.tags[rows], real)
        descend(optimizer, losses.sum() / TOKENS_PER_BATCH)
        schedule.step()
    tagger.eval()


def _sample_sentences(tokens: Tokens, terms: Terms, random: np.random.Generator) -> list[str]:
    sentences = (
        pl.DataFrame({"of": tokens.sentence, "form": tokens.forms(), "term": terms(tokens).inside})
        .group_by("of", maintain_order=True)
        .agg(pl.col("form").str.join(" "), pl.col("term").any())
        .unique("form", keep="first", maintain_order=True)
    )
    parts = (at_most(sentences.filter(term=term), MAX_SENTENCES, random) for term in (True, False))
    return pl.concat(parts)["form"].to_list()
