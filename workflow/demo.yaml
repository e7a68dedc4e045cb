# Laid over config.yaml when `input` is unset: small enough to run in minutes, with no download.
output: results-demo
brain_extraction: deepbet
t1:
  voxel_mm: 2.0
  warp_mm: 4.0
mcnet:
  rounds: 3
risk:
  rounds: 3
bilstm:
  rounds: 3
