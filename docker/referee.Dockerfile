# It holds the emulator, whose licence forbids commercial use. Mount your ROMs at /roms.
ARG BASE=docker.io/library/python:3.11-slim
FROM ${BASE}
COPY pyproject.toml docker/install.py agents/sonic_agents/images/groups.json /opt/sonic-agents/
RUN python3 /opt/sonic-agents/install.py play emulator
RUN --mount=type=bind,target=/src sh /src/docker/finish.sh
WORKDIR /root/compo
ENV SONIC_AGENTS_ROMS=/roms
CMD ["sonic-agents", "serve", "Dasher-Genesis", "MeadowZone.Act3", "--socket-dir", "tmp/sock"]
