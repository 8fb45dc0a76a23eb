#!/usr/bin/env bash
# Start N Pyro5 workers on ports PORT_START and up. They stop when this script does.
# Further arguments go to each worker. Behind NAT, set NAT_HOST, and NAT_PORT_START if it differs.
set -euo pipefail

number='^(0|[1-9][0-9]{0,4})$'
if [ $# -lt 4 ] || ! [[ $2 =~ $number && $3 =~ $number && ${NAT_PORT_START:-1} =~ $number ]] \
  || (($2 < 1 || $3 < 1 || $2 + $3 > 65536)); then
  echo "usage: $0 HOST PORT_START N NS_HOST [WORKER_ARGUMENT...]" >&2
  echo "PORT_START and N are whole numbers from 1, and the last port is at most 65535." >&2
  exit 2
fi
host=$1 port=$2 count=$3 ns_host=$4
shift 4

cli=${SONIC_AGENTS:-$(command -v sonic-agents || echo "$(dirname "$0")/../.venv/bin/sonic-agents")}
if ! command -v "$cli" >/dev/null; then
  echo "Cannot find sonic-agents. Run \`make install\`, or set SONIC_AGENTS to its path." >&2
  exit 2
fi

stop() {
  trap '' INT TERM HUP
  for pid in $(jobs -p); do kill "$pid" 2>/dev/null || true; done
  wait
}
trap stop EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

pids=()
for ((i = 0; i < count; i++)); do
  "$cli" worker --host "$host" --port $((port + i)) --ns-host "$ns_host" --stop-with $$ \
    ${NAT_HOST:+--nat-host "$NAT_HOST"} ${NAT_PORT_START:+--nat-port $((NAT_PORT_START + i))} "$@" &
  pids+=($!)
done

status=0
for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
exit "$status"
