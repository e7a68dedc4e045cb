"""What is known of a scan without its voxels: headers and sidecars."""
