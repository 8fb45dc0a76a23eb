#!/bin/sh
# Install the package itself, and bake in $CHECKPOINT. The build context is mounted at /src.
set -euf
python3 -m pip install --no-cache-dir --no-deps /src
mkdir -p /root/compo/tmp /root/compo/out /root/compo/weights
cd /root/compo

weights=
for path in ${CHECKPOINT:-}; do
    [ "$path" != none ] || continue
    [ "$path" != practice ] || path=checkpoints/practice.safetensors
    for name in best last; do  # A run folder plays its best checkpoint, if it chose one.
        [ ! -f "/src/$path/checkpoints/$name.safetensors" ] || path=$path/checkpoints/$name.safetensors
    done
    if [ ! -f "/src/$path" ]; then
        echo "CHECKPOINT=$path: give a .safetensors file or a run folder inside the checkout, by its relative path." >&2
        exit 2
    fi
    count=$((${count:-0} + 1))
    echo "Checkpoint: $path"
    cp "/src/$path" "weights/$count.safetensors"
    weights="$weights${weights:+, }/root/compo/weights/$count.safetensors"
done
echo "train_params: {weights_path: [${weights:-none}]}" > image.yaml

# A bad checkpoint fails the build, not the contest.
if [ $# -gt 0 ]; then sonic-agents config "$1" --config image.yaml > /dev/null; fi
