#!/usr/bin/env bash
# Runs ci/gpu-runner in a kit whose programs are scripts.
#
#   runner_test.sh RUNNER
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/a kit"/{bin,lib/kiln-peers,precompiled} "$work/path"
cp "$1" "$work/a kit/run"
cd "$work"

script() {
  printf '#!/bin/bash\n%s\n' "$(cat)" >"$1"
  chmod +x "$1"
}
script "a kit/bin/kiln" <<'END'
printf 'cpu: Some CPU\n  driver:  x\namdgpu: absent: no driver\n%b' "$GPUS"
[[ -z $VK_LOADER_DEBUG || -n $NO_LAYER ]] || echo "LAYER: Insert instance layer $VK_INSTANCE_LAYERS"
END
script "a kit/bin/test-conformance" <<'END'
case $* in
  *list_tests*=None) ;;
  *list_tests*) printf 'Running main() from gtest_main.cc\nSuite/0.  # TypeParam = int\n' && printf '  %s\n' $TESTS ;;
  *.Fails) printf '<"a" & \001\377>\n' && exit 1 ;;
  *.Hangs) exec sleep 600 ;;
  *.Skips) printf 'a.cpp:1: Skipped\nno doubles\n[  SKIPPED ] Suite/0.Skips\n' ;;
  *.Swallows) echo "the kit lacks the variant axpy (general)" ;;
  *.Misuses) echo "Validation Error: [ SYNC-HAZARD ] under $VK_LAYER_ENABLES" ;;
  *.Stops) kill "$(cat "$PID_FILE")" && exec sleep 600 ;;
esac
END
script "a kit/bin/kiln-bench" <<<'echo "$*"'
for example in mpm2d mpm3d neighbours molecules channel poisson; do script "a kit/bin/$example" <<<true; done
script "a kit/lib/kiln-peers/cuda" <<<true
script path/compute-sanitizer <<<'echo "$*" && exit 99'
export GPUS='cuda:0: Big GPU\ncuda:1: Small GPU\n' TESTS=Passes PID_FILE=$work/pid

fail() {
  cat log
  echo "$*"
  exit 1
}

# expect STATUS ARGUMENT...
expect() {
  local status=0
  (echo "$BASHPID" >pid && exec "a kit/run" "${@:2}") >log 2>&1 || status=$?
  ((status == $1)) || fail "'${*:2}' ended with status $status, and not $1"
  ((status == 2)) || python3 -c 'import xml.dom.minidom as m; m.parse("gpu-results/junit.xml")'
}

holds() { grep -qF -- "$2" "gpu-results/$1" || fail "$1 lacks: $2"; }

expect 0
holds junit.xml 'tests="16" failures="0"'
holds junit.xml 'classname="example.cuda:1" name="neighbours"'
holds junit.xml 'classname="conformance.cuda:1" name="Suite/0.Passes"'
holds benchmarks-cuda-1.json '--device cuda:1 --json --compare'

expect 0 --device=cuda:1 --only benchmarks --no-compare -- mpm
holds benchmarks-cuda-1.json '--json mpm'
[[ ! -e gpu-results/benchmarks-cuda-0.json ]] || fail "an earlier run's figures remain"

TESTS="Fails Skips Swallows Passes" expect 1 --device cuda:0 --only conformance
holds junit.xml 'tests="4" failures="2" skipped="1"'
holds junit.xml '&lt;&quot;a&quot; &amp; &gt;'
holds junit.xml '<skipped message="no doubles"'
holds junit.xml '<failure message="the kit lacks the variant axpy (general)"'

TESTS=Hangs expect 1 --device cuda:0 --only conformance --time-limit 3
holds junit.xml 'it took more than 3 s'

TESTS="Passes Stops Passes" expect 1 --jobs 1
holds junit.xml 'name="Suite/0.Passes"'
holds junit.xml 'the run was cut short'

expect 1 --filter None
holds junit.xml 'no test matches'

expect 5 --device cuda --device amdgpu
holds junit.xml 'name="amdgpu"'
expect 5 --device cuda:2
GPUS='' expect 5
GPUS='cuda:0: Kiln stand-in\n' expect 5
GPUS='cuda:0: Kiln stand-in\n' expect 0 --allow-stand-in
holds benchmarks-cuda-0.json '--json --quick'

software='vulkan:1: llvmpipe [software]\n'
GPUS="vulkan:0: Some GPU\n$software" expect 0 --device vulkan
holds junit.xml 'tests="8" failures="0"'
GPUS=$software expect 5
GPUS=$software expect 0 --device vulkan:1
GPUS=$software TESTS="Passes Misuses" expect 1 --device vulkan:1 --sanitize validation
holds junit.xml 'tests="9" failures="1"'
holds junit.xml 'under VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION'
GPUS=$software NO_LAYER=1 expect 5 --device vulkan:1 --sanitize validation
expect 5 --sanitize validation

PATH=$work/path:$PATH expect 1 --sanitize racecheck
holds junit.xml 'tests="16" failures="16"'
holds junit.xml '--tool racecheck --error-exitcode 99'

for usage in --fast --device --only=all --jobs=0 --time-limit=soon --sanitize=all; do expect 2 "$usage"; done
