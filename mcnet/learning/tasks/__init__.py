"""The prediction tasks: each one's data, network, and prediction for new people."""
