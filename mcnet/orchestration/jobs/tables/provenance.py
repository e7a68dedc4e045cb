"""What made the features: the settings and the versions."""

import json

from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write provenance.json and dataset_description.json."""
    job.outputs["provenance"].write_text(json.dumps(job.params["provenance"], indent=2))
    description = {
        "Name": "mcnet derivatives",
        "BIDSVersion": "1.10.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "mcnet", "Version": job.params["version"]}],
    }
    job.outputs["description"].write_text(json.dumps(description, indent=2))
