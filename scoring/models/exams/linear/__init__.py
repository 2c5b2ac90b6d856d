"""The linear model: `terms` are its inputs, and `regression` fits and applies it."""
