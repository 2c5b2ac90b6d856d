"""RFAB as published. It knows nothing before training, and the decoder's last states decide."""

import torch
from torch import Tensor, nn

from scoring.models.notes.detector.inputs import DetectorInput
from scoring.models.notes.detector.network import Attended, Detector, FactorReader
from scoring.models.notes.detector.passages import Detection
from scoring.models.notes.methods import Sizes
from scoring.models.notes.rules.terms import Terms


class PaperDetector(FactorReader):
    def __init__(
        self, terms: Terms, sizes: Sizes, use_attention: bool = True, use_labels: bool = True
    ) -> None:
        super().__init__(terms, sizes, use_attention, use_labels)
        self.decide = nn.Linear(2 * sizes.detector, 1)

    def forward(self, notes: DetectorInput, chosen: Tensor) -> Tensor:
        read = self.attend(notes, chosen)
        return self._decided(read.inputs, read.mask, read.last_states)

    def _decided(self, inputs: Tensor, mask: Tensor, initial: Tensor) -> Tensor:
        _, (forwards, backwards) = self.decoder(inputs, mask, initial)
        logits: Tensor = self.decide(torch.cat([forwards, backwards], 1))
        return logits[:, 0]

    @torch.no_grad()
    def detect(self, notes: DetectorInput) -> Detection:
        logits = torch.zeros(len(notes))
        odds = torch.zeros(len(notes.labels))
        for batch in notes.batches(torch.arange(len(notes))):
            read = self.attend(notes, batch)
            logits[batch] = self._decided(read.inputs, read.mask, read.last_states)
            odds[read.rows[read.mask]] = self._odds_alone(read)
        return Detection(logits.numpy(), notes.mentions.with_columns(odds=odds.double().numpy()))

    def _odds_alone(self, read: Attended) -> Tensor:
        """For the reasons: each blank's odds, and what each mention would add as the only one."""
        note, place = torch.where(read.mask)
        is_blank = place == 0
        pairs = torch.stack([read.inputs[note, 0], read.inputs[note, place]], 1)
        mask = torch.stack([torch.ones_like(is_blank), ~is_blank], 1)
        odds = self._decided(pairs, mask, read.last_states[:, note]).exp()
        return odds.where(is_blank, (odds - odds[is_blank][note]).clamp(min=0))


def detector_class(sizes: Sizes) -> type[Detector | PaperDetector]:
    return PaperDetector if sizes.as_published else Detector
