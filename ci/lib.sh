# shellcheck shell=bash
# What the scripts in this folder share. Sourcing it moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

JOBS=${JOBS:-$(nproc)}

die() {
  echo "error: $*" >&2
  exit 1
}

# stage TITLE COMMAND...
# Runs the command, and prints how long it took. Its failure ends the script.
stage() {
  local title=$1 start=$SECONDS
  shift
  echo "==> $title"
  "$@"
  echo "==> $title: $((SECONDS - start)) s"
}

is_debian() { grep -qx 'ID=debian' /etc/os-release 2>/dev/null; }

# is_installed PACKAGE SIGN
is_installed() {
  if is_debian; then
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
  elif [[ $2 == \<* ]]; then
    printf '#if !__has_include(%s)\n#error\n#endif\n' "$2" |
      c++ -E -x c++ -I"$(llvm-config-22 --includedir 2>/dev/null || echo .)" - &>/dev/null
  else
    command -v "$2" >/dev/null
  fi
}

# install_packages JOB...
# Installs what packages.txt lists for those jobs, where it is missing.
install_packages() {
  local job package sign missing=() described=() as_root=()
  while read -r job package sign; do
    if [[ " $* " == *" $job "* && " ${missing[*]} " != *" $package "* ]] &&
      ! is_installed "$package" "$sign"; then
      missing+=("$package")
      described+=("$sign (Debian's $package)")
    fi
  done <ci/packages.txt

  if ((${#missing[@]} == 0)); then
    echo "Nothing to install."
    return
  fi
  if ! is_debian; then
    printf 'missing: %s\n' "${described[@]}" >&2
    die "packages are installed for you only on Debian; install these and run this again"
  fi
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  "${apt[@]}" update
  # Debian 12 has LLVM 22 in its security suite, which a system made by debootstrap does not list.
  if [[ -z $(apt-cache madison llvm-22-dev) ]]; then
    echo "Also using Debian's security suite, for this installation alone."
    mkdir -p build
    { cat /etc/apt/sources.list 2>/dev/null || true; } >build/sources.list
    echo "deb http://deb.debian.org/debian-security bookworm-security main" >>build/sources.list
    apt+=(-o "Dir::Etc::SourceList=$PWD/build/sources.list")
    "${apt[@]}" update
  fi
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# install_venv FOLDER REQUIREMENT...
# Makes a Python environment that holds the requirements, unless the folder already is one.
install_venv() {
  local folder=$1
  shift
  if [[ $(cat "$folder/requirements" 2>/dev/null) == "$*" ]]; then
    echo "Nothing to install."
    return
  fi
  echo "Installing with pip, into $folder: $*"
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
  echo "$*" >"$folder/requirements"
}

# install_conda FOLDER PACKAGE...
# The same, with programs from conda-forge.
install_conda() {
  local folder=$1
  shift
  if [[ $(cat "$folder/requirements" 2>/dev/null) == "$*" ]]; then
    echo "Nothing to install."
    return
  fi
  command -v micromamba >/dev/null || die "$* come from conda-forge, which needs micromamba"
  echo "Installing with micromamba, into $folder: $*"
  rm -rf "$folder"
  micromamba create --yes --quiet --prefix "$PWD/$folder" -c conda-forge "$@"
  echo "$*" >"$folder/requirements"
}

install_js_tools() { install_conda build/js-tools typescript=5.9 eslint=10; }

# Debian's Emscripten is too old. Without micromamba, the tests name the runtime as skipped.
install_js() {
  if ! command -v micromamba >/dev/null && [[ ! -d build/emscripten ]]; then
    echo "The JavaScript runtime is left out: its tools come from conda-forge, by micromamba."
    return
  fi
  install_packages js
  install_js_tools
  install_conda build/node-18 nodejs=18
  install_conda build/emscripten emscripten=4.0.9
}

# The tests compile libraries with it.
install_tvm() { install_venv build/tvm-venv 'apache-tvm[rpc]==0.27.0.post1'; }

# The Python package is built and tested with it.
install_python() { install_venv build/python-venv nanobind==3.1.0 numpy==2.4.6 mypy==2.5.0; }

# configure [CMAKE_OPTION...]
# Configures build/ with every part on, whatever an earlier ci/demo left off.
configure() {
  local js=(-DKILN_EMSCRIPTEN=)
  if [[ -f build/emscripten/requirements ]]; then
    js=("-DKILN_EMSCRIPTEN=$PWD/build/emscripten/bin" "-DKILN_TSC=$PWD/build/js-tools/lib/node_modules/typescript/bin/tsc"
      "-DKILN_NODES=$PWD/build/node-18/bin/node;$PWD/build/js-tools/bin/node")
  fi
  local python=(-DKILN_WITH_PYTHON=OFF)
  if [[ -f build/python-venv/requirements ]]; then
    python=(-DKILN_WITH_PYTHON=ON "-DPython_EXECUTABLE=$PWD/build/python-venv/bin/python")
  fi
  cmake --preset default --log-level=WARNING -DKILN_BUILD_TESTS=ON -DKILN_BUILD_BENCHMARKS=ON \
    -DKILN_WITH_RPC=ON "${js[@]}" "${python[@]}" "$@"
}

# build [TARGET...]
build() { cmake --build build --parallel "$JOBS" --target "${@:-all}"; }

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
  ctest --test-dir "$1" --parallel "$JOBS" --output-on-failure --no-tests=error "${@:2}"
}
