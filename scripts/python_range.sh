#!/bin/sh
# Print the oldest and the newest Python that pyproject.toml allows, as in: 3.10 3.14
set -eu
pattern='s/^requires-python = ">=3\.\([0-9]*\), *<3\.\([0-9]*\)"$/\1 \2/p'
set -- $(sed -n "$pattern" "$(dirname "$0")/../pyproject.toml")
echo "3.${1:?requires-python should have the form >=3.A,<3.B} 3.$(($2 - 1))"
