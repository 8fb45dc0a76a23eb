# A Pyro5 worker, which is also the name server's image and the learner's. It holds the emulator,
# whose licence forbids commercial use. Mount your ROMs at /roms.
ARG BASE=docker.io/library/python:3.11-slim
FROM ${BASE}
ARG TORCH="torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu"
COPY pyproject.toml docker/install.py agents/sonic_agents/images/groups.json /opt/sonic-agents/
RUN python3 /opt/sonic-agents/install.py play torch emulator train
RUN --mount=type=bind,target=/src sh /src/docker/finish.sh
WORKDIR /root/compo
ENV SONIC_AGENTS_ROMS=/roms
CMD ["sonic-agents", "worker", "--host", "0.0.0.0", "--ns-host", "nameserver"]
