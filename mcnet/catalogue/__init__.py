"""The things that a study can vary: atlases, tracers and prediction tasks."""
