ARG BASE=docker.io/library/python:3.11-slim
FROM ${BASE}
COPY pyproject.toml docker/install.py agents/sonic_agents/images/groups.json /opt/sonic-agents/
RUN python3 /opt/sonic-agents/install.py play
RUN --mount=type=bind,target=/src sh /src/docker/finish.sh simple
WORKDIR /root/compo
CMD ["sonic-agents", "play", "simple", "--socket-dir", "tmp/sock"]
