"""The columns of volumes.tsv."""

BRAIN_TOTALS = ["brain_mm3", "grey_mm3", "white_mm3", "ventricles_mm3", "white_lesions_mm3"]
HIPPOCAMPI = ["hippocampus_left_mm3", "hippocampus_right_mm3"]
STANDARD_VOLUMES = ["icv_mm3", *BRAIN_TOTALS, *HIPPOCAMPI]
