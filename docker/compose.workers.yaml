# A name server, a learner and any number of workers, on a network of their own.
# It needs Docker Compose 2.4 or later:
#   export SONIC_AGENTS_SECRET=$(openssl rand -hex 32)
#   docker compose -f docker/compose.workers.yaml up --detach --build --scale worker=8
name: sonic-agents-workers

x-common: &common
  build: {context: .., dockerfile: docker/worker.Dockerfile}
  platform: linux/amd64  # stable-retro has no wheel for Linux on ARM.
  environment:
    SONIC_AGENTS_SECRET: ${SONIC_AGENTS_SECRET:?make one with openssl rand -hex 32}

services:
  nameserver:
    <<: *common
    command: [sonic-agents, nameserver, --host, 0.0.0.0]
    restart: on-failure
  worker:
    <<: *common
    restart: on-failure
    volumes:
      - ${ROMS:-../roms}:/roms
  learner:
    <<: *common
    command: sonic-agents train ${AGENT:-maml} --workers pyro://nameserver:9090 --set log.log_dir=out ${ARGS:-}
    volumes:
      - ${ROMS:-../roms}:/roms
      - ../runs:/root/compo/out

networks:
  default:
    internal: true
