#!/usr/bin/env bash
# Usage: shipping.sh PROBE COMMAND [GPU_TARGET...]. Builds a cache ahead of time, and runs from it with no compile.
source "$(dirname "$0")/expect.sh"
probe=$1 fuselage=$2
shift 2
export FUSELAGE_CACHE_DIR=$work/built

# An input and an output, each aligned or not, make four variants. Some of a CPU's have the same source.
FUSELAGE_DEVICE=cpu "$probe" for:cpu
FUSELAGE_DEVICE=cpu "$probe" sample
for target in "$@"; do
  expect "precompile for $target needs no GPU" "4 4 0" "$(FUSELAGE_DEVICE=cpu CUDA_VISIBLE_DEVICES='' "$probe" "for:$target")"
  expect "and is listed" 4 "$("$fuselage" cache list | grep -c " $target ")"
done
expect "an unknown target" "error: *" "$(output "$probe" for:hopper)"
expect "a cache that cannot be filled" "error: *not being cached*" "$(FUSELAGE_CACHE_DIR=/dev/null/below output "$probe" for:cpu)"

export FUSELAGE_CACHE_DIR="$work/shipped here" FUSELAGE_STRICT=1
mv "$work/built" "$FUSELAGE_CACHE_DIR"
chmod -R a-w "$FUSELAGE_CACHE_DIR"
expect "strict mode runs every variant from it" "48 0 [1-4]" "$("$probe" variants)"
expect "and each plan of a small sample, at any length" "5000015 0 *" "$(FUSELAGE_DEVICE=cpu "$probe" lookups)"
expect "and refuses a miss" "error: FUSELAGE_STRICT forbids compiling fused_*there is no*fl::precompile*" "$(output "$probe" 1)"
chmod 777 "$FUSELAGE_CACHE_DIR"
expect "with the reason" "error: *another user can write to*" "$(output "$probe" variants)"
chmod 700 "$FUSELAGE_CACHE_DIR"

# compiler NAME SED_SCRIPT: c++, with its arguments changed.
compiler() {
  printf '#!/bin/bash\nmapfile -t words < <(printf "%%s\\n" "$@" | sed %q)\nexec c++ "${words[@]}"\n' "$2" >"$work/$1"
  chmod +x "$work/$1"
}
export FUSELAGE_DEVICE=cpu
compiler elsewhere '/^-m.*=native$/d'
expect "a miss on another processor says so" "error: *another processor model*precompile on each*" \
  "$(FUSELAGE_CXX=$work/elsewhere output "$probe" variants)"
expect "or with another compiler" "error: *another compiler: version *, where this one is *Clang 14*" \
  "$(FUSELAGE_CXX=clang++-14 output "$probe" variants)"
compiler without_march 's/^-march=native$/-march=refused/'
expect "or with other options" "error: *other options: *-march=native*, where this one needs *" \
  "$(FUSELAGE_CXX=$work/without_march output "$probe" variants)"
expect "a compiler that refuses -march=native still builds kernels" "6 1 0" \
  "$(FUSELAGE_STRICT=0 FUSELAGE_CXX=$work/without_march output "$probe" 1)"
expect "a miss of a variant says so" "error: *kernels of this name with other source*" "$(output "$probe" 2)"
if (($# > 0)); then
  "$fuselage" cache list | awk '$6 == "cpu" { print $1 }' | while read -r key; do rm "$FUSELAGE_CACHE_DIR/$key"*; done
  expect "or of a target" "error: *only for *$1*Add \"cpu\" to the targets*" "$(output "$probe" variants)"
fi
