"""MCNet (Wang et al. 2023), equation by equation."""
