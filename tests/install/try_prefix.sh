#!/usr/bin/env bash
# try_prefix.sh PREFIX
# Builds and runs an outside project against a prefix. It ends by deleting the prefix's compiler.
set -euo pipefail
prefix=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$(dirname "$0")/outside" "$scratch/source"
cd "$scratch"
unset KILN_COMPILER_LIBRARY LD_LIBRARY_PATH
export KILN_CACHE_DIR=$scratch/cache

echo "With find_package:"
cmake -S source -B build -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix"
cmake --build build
build/outside source source/kernels.cpp

echo "With pkg-config:"
PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name kiln.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs kiln)"
"${CXX:-c++}" -std=c++20 source/main.cpp -o plain "${flags[@]}" \
  -Wl,-rpath,"$(pkg-config --variable=libdir kiln)"
./plain source source/kernels.cpp

echo "With no compiler and no cache:"
find "$prefix" -name 'libkiln_compiler.so*' -delete
rm -rf "$KILN_CACHE_DIR"
build/outside embedded
./plain module build/kernels.kiln
"$prefix/bin/kiln" inspect build/kernels.kiln | grep axpy
if ./plain source source/kernels.cpp 2>refusal; then
  echo "error: a compiler was found outside the prefix" >&2
  exit 1
fi
grep "needs Kiln's compiler" refusal
