#!/usr/bin/env bash
# Usage: toolkit.sh PROBE NVCC
source "$(dirname "$0")/expect.sh"
export FUSELAGE_CACHE_DIR=$work/cache

loader=$(ldd "$1" | awk '/ld-linux/ { print $1 }')
expect "NVRTC is found without the loader's help, and leaves signal handlers alone" "1 1 0" \
  "$(FUSELAGE_DEVICE=cpu env -u LD_LIBRARY_PATH "$loader" --inhibit-cache "$1" signals)"

FUSELAGE_DUMP_DIR=$work "$1" 1
expect "a dumped kernel builds with nvcc" "" "$(output "$2" -std=c++20 -cubin -o "$work/kernel.cubin" "$work"/*.cu)"
test -s "$work/kernel.cubin"
