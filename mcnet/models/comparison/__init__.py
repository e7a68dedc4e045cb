"""The networks that the MCNet paper compares with, in its Table 7."""
