#!/usr/bin/env bash
# Records a workload, packs it for this CPU, and runs it with the player in the compiler's place.
#
#   round_trip_test.sh BUILD_FOLDER
set -euo pipefail
build=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir lib recording precompiled
cp "$build/lib/libkiln_kit_player.so" lib
export KILN_CACHE=off

bench() { "$build/bin/kiln-bench" --device cpu --settings peer "$@"; }
play() { KILN_COMPILER_LIBRARY=$work/lib/libkiln_kit_player.so bench "$@"; }
pack() {
  KILN_COMPILER_LIBRARY=$build/lib/libkiln_compiler.so "$build/bin/kiln-kit-pack" "$1" precompiled recording/*
}

# lacks TEXT ARGUMENT...
lacks() {
  if play "${@:2}" >log 2>&1 || ! grep -qF "the kit lacks $1" log; then
    cat log
    echo "expected the kit to lack $1"
    exit 1
  fi
}

KILN_COMPILER_LIBRARY=$build/lib/libkiln_kit_recorder.so KILN_KIT_RECORDING=recording \
  KILN_KIT_COMPILER=$build/lib/libkiln_compiler.so bench --quick nbody

pack "$("$build/bin/kiln" devices | sed -n '/^cpu/,/targets/s/ *targets: *\([^,]*\).*/\1/p')"
play --quick nbody
lacks 'the variant nbody (n=8192' nbody
lacks 'the variant triad' --quick triad
lacks "'mpm.cpp'" --quick mpm

pack sm_90
lacks 'code for' --quick nbody
