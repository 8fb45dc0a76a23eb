#!/usr/bin/env bash
# Build every image, and play each agent's against the referee's, with no network.
# With a Docker engine it uses that. Otherwise it needs root, buildah and mmdebstrap.
set -euo pipefail
cd "$(dirname "$0")/.."
cli=$(realpath -s "$(command -v "${SONIC_AGENTS:-sonic-agents}")")
work=$(mktemp -d)
mkdir -p runs
weights=$(mktemp -d runs/image-test-XXXXXX)
trap 'rm -rf "$weights"; rm -rf --one-file-system "$work" 2>/dev/null || true' EXIT

if docker info >/dev/null 2>&1; then
  build() { docker build --platform linux/amd64 "$@" .; }
  # IMAGE [COMMAND...], in place of this shell, so that a signal reaches the command.
  enter() { exec docker run --platform linux/amd64 --rm --network none "${mounts[@]}" "$@"; }
  tidy() { :; }
  terminate() { kill -TERM "$1"; }
else
  source scripts/buildah_engine.sh
fi

mounts=(-v "$work/tmp:/root/compo/tmp" -v "$work/results:/root/compo/results")
mounts+=(-v "$work/out:/root/compo/out" -v "$work/roms:/roms")
mkdir "$work"/{tmp,results,out,roms}
run() (enter "$@")
lacks() { run "$1" python3 -c "import importlib.util as u, sys; sys.exit(bool(u.find_spec('$2')))"; }
fail() { echo "FAILED: $*" >&2; exit 1; }

"$cli" train ppo --steps 64 --quiet --set log.video=false --run-dir "$weights" >/dev/null 2>&1
torch=(${TORCH_SOURCE:+--build-arg "TORCH=$TORCH_SOURCE"})
ppo=(-f docker/ppo.Dockerfile "${torch[@]}" --build-arg "CHECKPOINT=$weights/checkpoints/last.safetensors")
referee=(test-referee sonic-agents serve Dasher-Genesis FoundryZone.Act5 --socket-dir tmp/sock --wait 120)

# AGENT BUILD-ARGUMENTS...
build_and_play() {
  local agent=$1 player; shift
  build "$@" -t "test-$agent"
  lacks "test-$agent" stable_retro || fail "the $agent image holds the emulator"
  [[ $agent != @(jerk|simple|pathfinder-alone) ]] || lacks "test-$agent" torch || fail "the $agent image holds torch"
  enter "test-$agent" & player=$!
  run "${referee[@]}" --steps 1500
  wait "$player" || fail "the $agent image did not exit 0"
  [ "$(wc -l < "$work/results/monitor.csv")" -gt 1 ] || fail "$agent finished no episode"
  tidy
}

build -f docker/referee.Dockerfile -t test-referee
for name in jerk simple; do build_and_play $name -f docker/$name.Dockerfile; done
build_and_play pathfinder-alone -f docker/pathfinder.Dockerfile --build-arg CHECKPOINT=none
build_and_play pathfinder -f docker/pathfinder.Dockerfile "${torch[@]}"
tidy test-pathfinder test-pathfinder-alone
build_and_play ppo-default -f docker/ppo.Dockerfile "${torch[@]}"
build_and_play ppo "${ppo[@]}"
for image in test-ppo test-ppo-default; do
  run $image test -s weights/1.safetensors || fail "the checkpoint is not in $image"
done
for name in ${LEARNERS:-rainbow actor-critic maml reptile es ars ga random-search ns-es nsr-es cerl reward-evolution a3c diayn dads dreamer mb-mpo}; do
  file=docker/$name.Dockerfile
  [ -f "$file" ] || file=docker/evolution.Dockerfile
  [[ $name != @(a3c|diayn|dads|dreamer|mb-mpo) ]] || file=docker/agent.Dockerfile
  build_and_play "$name" -f "$file" "${torch[@]}" --build-arg "AGENT=$name"
  tidy "test-$name"
done

# A user's own agent, from the context that `image` writes.
(cd examples && "$cli" train dqn:SPEC --steps 500 --quiet --set log.video=false --run-dir "$work/dqn" >/dev/null 2>&1 \
  && "$cli" image dqn:SPEC --checkpoint "$work/dqn" --out "$work/context")
(cd "$work/context" && build_and_play own "${torch[@]}")
tidy test-own

build "${ppo[@]}" -t test-train --target train
build -f docker/worker.Dockerfile "${torch[@]}" -t test-worker

enter test-jerk 2> "$work/stopped.log" & player=$!
enter "${referee[@]}" --results-dir results/stopped & judge=$!
for _ in $(seq 600); do
  [ "$(cat "$work/results/stopped/monitor.csv" 2>/dev/null | wc -l)" -gt 1 ] && break
  sleep 0.1
done
terminate "$player"
wait "$player" || true
grep -q "Stopped by SIGTERM" "$work/stopped.log" || fail "the agent did not stop cleanly"
wait "$judge" || fail "the agent did not say goodbye on SIGTERM"

"$(dirname "$(command -v "$cli")")/python" -c "import sys; sys.path[0] = 'tests'
from support.cartridges import treadmill
sys.stdout.buffer.write(treadmill('SonicTheHedgehog-Genesis'))" > "$work/stand-in.md"
SONIC_AGENTS_ROMS=$work/roms "$cli" roms import "$work/stand-in.md" --as SonicTheHedgehog-Genesis
run test-train sonic-agents train ppo --games train_debug.csv --steps 256 --run-dir out/run \
  --set env_params.max_episode_steps=20
[ -s "$work/out/run/checkpoints/last.safetensors" ] || fail "the train target left no checkpoint"

run test-worker bash -c 'sonic-agents nameserver & sonic-agents worker --stop-with $$ &
  sonic-agents train es --workers pyro://127.0.0.1:9090 --steps 2000 --run-dir out/pyro; s=$?
  kill $(jobs -p); exit $s' || fail "the worker image did not train"
echo "All the images work."
