#!/usr/bin/env bash
# with_server.sh KILN DEVICE COMMAND...
# Runs the command with KILN_DEVICE set to that device of a new server on loopback.
set -euo pipefail

log=$(mktemp)
"$1" serve --port 0 2>"$log" &
trap 'kill $!; wait; rm "$log"' EXIT
until address=$(grep -om1 '127.0.0.1:[0-9]*' "$log"); do
  kill -0 $! || { cat "$log" && exit 1; }
  sleep 0.05
done
KILN_DEVICE=rpc://$address/$2 "${@:3}"
if grep -E 'crashed|refused|killed' "$log"; then exit 1; fi
