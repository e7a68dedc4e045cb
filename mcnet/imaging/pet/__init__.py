"""From a PET's frames to regional uptake."""
