#!/usr/bin/env bash
# check_contents.sh PREFIX FOLDER...
# Checks that a prefix holds and exports only the public API, and relies on none of the folders.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
prefix=$1
shift

# expect_none WHAT LINES
expect_none() {
  [[ -z $2 ]] || { printf 'error: %s:\n%s\n' "$1" "$2" >&2 && exit 1; }
}

# The names that a library defines for others, without their version.
exports() {
  nm --dynamic --defined-only --demangle "$1" | sed -E '/^\w+ A /d; s/^\w+ . //; s/@.*//'
}

runtime=$(find "$prefix" -name 'libkiln.so.*.*.*')
compiler=$(find "$prefix" -name 'libkiln_compiler.so.*.*.*')
[[ -f $runtime && -f $compiler ]] || expect_none "a versioned library is missing from" "$prefix"

expect_none "the installed headers differ from the public ones" "$(diff \
  <(find "$root"/{*,bindings/c}/include -name '*.h*' -printf '%P\n' | sort) \
  <(find "$prefix/include" -type f -printf '%P\n' | sort))"
expect_none "headers include what is neither standard nor installed" \
  "$(grep -rE '^ *# *include' "$prefix/include" | grep -vE '<(kiln/.*|\w+|std(bool|def|int)\.h)>')"

names=$(exports "$runtime" | sed -E 's/^(typeinfo|typeinfo name|vtable) for //; s/[[(<].*//')
expect_none "the C functions that libkiln exports differ from those of kiln.h" "$(diff \
  <(grep '^kiln_' <<<"$names" | sort) \
  <(sed -nE 's/^[A-Za-z][A-Za-z *]* (kiln_\w+)\(.*/\1/p' "$prefix/include/kiln/kiln.h" | sort))"
names=$(grep -v '^kiln_' <<<"$names")
grep -qx 'kiln::Executor::wait' <<<"$names" || expect_none "libkiln does not export" Executor::wait
expect_none "libkiln exports symbols from outside its namespace" "$(grep -v '^kiln::' <<<"$names")"
expect_none "libkiln exports names that no public header has" "$(comm -23 \
  <(grep -oE '\w+' <<<"$names" | sort -u) \
  <(sed 's|//.*||' "$prefix"/include/kiln/*.hpp | grep -oE '\w+' | sort -u))"
expect_none "libkiln exports members of a nested class or namespace" \
  "$(grep -E '^kiln::(\w+::){2}' <<<"$names" | grep -v '^kiln::detail::')"
expect_none "libkiln_compiler must export its entry alone" \
  "$(diff <(exports "$compiler") <(echo kiln_compiler_for_build))"
expect_none "the runtime needs the compiler or LLVM" \
  "$(ldd "$runtime" "$prefix/bin/kiln" | grep -E 'LLVM|libclang|kiln_compiler')"
readelf --dynamic "$runtime" | grep -E 'SONAME.*\[libkiln\.so\.[0-9]+\]' >/dev/null ||
  expect_none "there is no versioned SONAME in" "$runtime"

expect_none "libkiln names a driver's pool calls, which hang on some APUs" \
  "$(grep -aoE '(cuMemAlloc|hipMalloc)(Async|FromPool\w*)|(cu|hip)\w*MemPool\w*' "$runtime")"

for folder in "$@"; do
  expect_none "installed files name $folder" "$(
    grep -rIlF "$folder" "$prefix"
    readelf --dynamic "$runtime" "$compiler" "$prefix/bin/kiln" | grep PATH | grep -F "$folder"
  )"
done
echo "The prefix holds and exports only the public API."
