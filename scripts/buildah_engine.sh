# `build`, `enter`, `tidy` and `terminate` for test_images.sh, where there is no container engine and no registry.
# The base is a Debian with Python that mmdebstrap makes. Nothing is kept outside $work.
for tool in buildah mmdebstrap ip; do
  command -v $tool >/dev/null || { echo "With no Docker engine: apt install ${tool/#ip/iproute2}" >&2; exit 2; }
done
export BUILDAH_ISOLATION=chroot
store=(--root "$work/storage" --runroot "$work/state" --storage-driver "${STORAGE_DRIVER:-vfs}")

shopt -s nullglob
mmdebstrap --quiet --variant=essential --include=python3-venv,ca-certificates,libstdc++6 \
  "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$work/base" \
  $(ls /etc/apt/sources.list 2>/dev/null) /etc/apt/sources.list.d/debian.sources
chroot "$work/base" python3 -m venv /opt/venv
container=$(buildah "${store[@]}" from scratch)
buildah "${store[@]}" add --quiet "$container" "$work/base" /
buildah "${store[@]}" config --env PATH=/opt/venv/bin:/usr/bin:/bin "$container"
buildah "${store[@]}" commit --quiet --rm "$container" base

# A build reaches packages as this machine does: with its certificates, and its local wheels.
certificates=/etc/ssl/certs/ca-certificates.crt
printf '[global]\ncert = %s\nfind-links = %s\n' $certificates "${PIP_FIND_LINKS:-/none}" > "$work/pip.conf"
access=(-v "$certificates:$certificates:ro" -v "$work/pip.conf:/etc/pip.conf:ro")
[ ! -d "${PIP_FIND_LINKS:-}" ] || access+=(-v "$PIP_FIND_LINKS:$PIP_FIND_LINKS:ro")

build() {
  buildah "${store[@]}" build --layers --quiet --pull-never "${access[@]}" --build-arg BASE=localhost/base "$@" .
}

enter() {
  local image=$1 container; shift
  container=$(buildah "${store[@]}" from --pull-never "$image")
  if [ $# = 0 ]; then
    mapfile -t command < <(buildah "${store[@]}" inspect --format '{{range .OCIv1.Config.Cmd}}{{println .}}{{end}}' "$container" | grep .)
    set -- "${command[@]}"
  fi
  # A new network namespace has its loopback down. Docker's `--network none` has it up.
  exec unshare --net sh -c 'ip link set lo up && exec "$@"' - \
    buildah "${store[@]}" run "${mounts[@]}" "$container" -- "$@"
}

# With vfs storage, each container and each layer is a whole copy of the files. So remove the containers, and any IMAGE.
tidy() {
  buildah "${store[@]}" rm --all >/dev/null
  [ $# = 0 ] || buildah "${store[@]}" rmi "$@" >/dev/null
}

# buildah answers a signal by killing its container, so go down to the container's own process.
terminate() {
  local pid=$1 child
  while child=$(pgrep -n -P "$pid"); do pid=$child; done
  kill -TERM "$pid"
}
