"""The parts of the risk model: arrays in, arrays out."""
