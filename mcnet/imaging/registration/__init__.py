"""Finding, storing and applying transforms between images."""
