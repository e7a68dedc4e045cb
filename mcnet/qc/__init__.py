"""Quality control: the limits of each metric, and the verdict on a scan."""
