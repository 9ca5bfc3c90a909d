# From the repository's root:
#   docker build -f infra/Dockerfile --target cuda -t postureops:cuda .
#   docker build -f infra/Dockerfile --target cpu -t postureops:cpu .
FROM python:3.11-slim AS base
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1
RUN useradd --create-home --uid 1000 postureops && install -d -o postureops /workspace
COPY . /opt/postureops
WORKDIR /opt/postureops/infra

# On Linux, pip's torch brings its own CUDA libraries; the host needs only the driver.
FROM base AS cuda
RUN pip install --constraint ../constraints.txt "..[servers,video]"
USER postureops
RUN python -c "from postureops.vision.blazepose import BlazePose; BlazePose(None)"

# TORCH_INDEX is where PyTorch's CPU-only wheels are, which saves about 5 GB. Unset, pip's own torch
# is installed, which runs on a CPU too.
FROM base AS cpu
ARG TORCH_INDEX=""
RUN pip install --constraint ../constraints.txt ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch \
 && pip install --constraint ../constraints.txt "..[servers,video]"
USER postureops
RUN python -c "from postureops.vision.blazepose import BlazePose; BlazePose(None)"
