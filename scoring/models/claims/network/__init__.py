"""The paper's deep network, and how one is fitted."""
