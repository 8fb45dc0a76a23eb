# One agent against the referee, as in the contest: a shared folder, and no network.
# `make contest` sets these variables.
services:
  referee:
    image: sonic-agents-referee
    platform: linux/amd64  # stable-retro has no wheel for Linux on ARM.
    network_mode: none
    command: [sonic-agents, serve, "${GAME:?}", "${STATE:?}", --socket-dir, tmp/sock, --steps, "${STEPS:?}"]
    volumes:
      - compo:/root/compo/tmp
      - ../results:/root/compo/results
      - ${ROMS:?}:/roms
  agent:
    image: sonic-agents-${AGENT:?}
    network_mode: none
    command: [sonic-agents, play, "${AGENT:?}", --socket-dir, tmp/sock, --steps, "${STEPS:?}", --config, image.yaml]
    volumes:
      - compo:/root/compo/tmp

volumes:
  compo:
