"""Risk over time: its data, its predictor, its evaluation, and the norms of the controls."""
