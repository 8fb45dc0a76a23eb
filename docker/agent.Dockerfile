# Any of the package's agents that train, as AGENT. `make generated` writes the named ones from it.
ARG BASE=docker.io/library/python:3.11-slim
FROM ${BASE} AS agent
ARG TORCH="torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu"
COPY pyproject.toml docker/install.py agents/sonic_agents/images/groups.json /opt/sonic-agents/
RUN python3 /opt/sonic-agents/install.py play torch
ARG AGENT=ppo
ARG CHECKPOINT=
ENV AGENT=${AGENT}
RUN --mount=type=bind,target=/src sh /src/docker/finish.sh "$AGENT"
WORKDIR /root/compo
CMD ["sh", "-c", "exec sonic-agents play \"$AGENT\" --socket-dir tmp/sock --config image.yaml"]

# This stage holds the emulator, whose licence forbids commercial use. Mount your ROMs at /roms.
FROM agent AS train
RUN python3 /opt/sonic-agents/install.py emulator train
ENV SONIC_AGENTS_ROMS=/roms
CMD ["sh", "-c", "exec sonic-agents train \"$AGENT\" --set log.log_dir=out"]

FROM agent
