#!/bin/sh
# Makes the bucket, the workspace, the work pools and the deployments. It is safe to run again.
set -eu
python - <<'PYTHON'
import boto3

store = boto3.client("s3")
if "postureops" not in [bucket["Name"] for bucket in store.list_buckets()["Buckets"]]:
    store.create_bucket(Bucket="postureops")
PYTHON
postureops init
for pool in postureops-cpu postureops-gpu; do
    prefect work-pool create "$pool" --type process --overwrite --no-prompt
done
prefect deploy --all --no-prompt
