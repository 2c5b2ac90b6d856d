"""The choices in which our network differs from the paper's."""

from pydantic import BaseModel


class Hyperparameters(BaseModel, frozen=True):
    # The encoder's width and depth, and the width of a Q-network.
    embedding: int = 8
    layers: int = 1
    hidden: int = 64
    # Each value is one of its bins, where ours is piecewise linear across them.
    one_hot: bool = False
    pretrained: bool = True
    dual_replay: bool = True
    # The label gives both actions' rewards. The paper learns only from the action that it took.
    both_actions: bool = True
    # An answer does not change the patient's next state, so ours does not look ahead.
    discount: float = 0.0
    # Softens the priorities. Errors here are mostly chance, and chasing them fits noise.
    temperature: float = 4.0
    dropout: float = 0.3
    weight_decay: float = 10.0
    # With a linear model.
    blended: bool = True


METHODS = {
    "default": Hyperparameters(),
    "paper": Hyperparameters(
        embedding=16,
        layers=2,
        hidden=300,
        one_hot=True,
        both_actions=False,
        discount=0.9,
        temperature=1,
        dropout=0,
        weight_decay=0,
        blended=False,
    ),
}
