#!/usr/bin/env bash
# Installs the build in the given folder, moves the prefix, and tries it there.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$1" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/moved"
"$here/check_contents.sh" "$scratch/moved" "$scratch/first" "$1/" "${here%/tests/install}/"
"$here/try_prefix.sh" "$scratch/moved"
