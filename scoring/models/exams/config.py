"""The choices in which our network differs from the paper's."""

from pydantic import BaseModel


class Hyperparameters(BaseModel, frozen=True):
    """A stored version lacks those that came after it, so each default is what was done before."""

    # The encoder's width and depth, and the width of a Q-network.
    embedding: int = 8
    layers: int = 1
    hidden: int = 64
    # Each value is one of its bins, where ours is piecewise linear across them.
    one_hot: bool = False
    pretrained: bool = True
    # The share of the values that pre-training has to restore, and the most steps that it takes.
    restored_share: float = 0.2
    pretraining_steps: int = 800
    dual_replay: bool = True
    # The label gives both actions' rewards. The paper learns only from the action that it took.
    both_actions: bool = True
    # An answer does not change the patient's next state, so ours does not look ahead.
    discount: float = 0.0
    # Softens the priorities. Errors here are mostly chance, and chasing them fits noise.
    temperature: float = 4.0
    dropout: float = 0.3
    weight_decay: float = 10.0
    # The network reads the findings too: diagnoses, drugs, and readings at a diagnostic limit.
    findings: bool = True
    # An exam with too few measurements for a score still counts as history.
    sparse_history: bool = False
    # With a linear model, and with boosted trees where there are onsets enough.
    blended: bool = True


METHODS = {
    "default": Hyperparameters(sparse_history=True),
    "paper": Hyperparameters(
        embedding=16,
        layers=2,
        hidden=300,
        one_hot=True,
        restored_share=1,
        # The paper's 20 epochs come to this on its 6,287 records.
        pretraining_steps=1000,
        both_actions=False,
        discount=0.9,
        temperature=1,
        dropout=0,
        weight_decay=0,
        findings=False,
        blended=False,
    ),
}
