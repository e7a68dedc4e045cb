"""From a BOLD run to regional signals and confounds."""
