ARG BASE=docker.io/library/python:3.11-slim
FROM ${BASE}
ARG TORCH="torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu"
# The prior. With `none`, the image holds no torch.
ARG CHECKPOINT=checkpoints/practice.safetensors
COPY pyproject.toml docker/install.py agents/sonic_agents/images/groups.json /opt/sonic-agents/
RUN python3 /opt/sonic-agents/install.py play pathfinder $([ "$CHECKPOINT" = none ] || echo torch)
RUN --mount=type=bind,target=/src sh /src/docker/finish.sh pathfinder
WORKDIR /root/compo
CMD ["sonic-agents", "play", "pathfinder", "--socket-dir", "tmp/sock", "--config", "image.yaml"]
