#!/usr/bin/env bash
# Usage: toolkit.sh PROBE NVCC PROFILER
source "$(dirname "$0")/expect.sh"
export FUSELAGE_CACHE_DIR=$work/cache

loader=$(ldd "$1" | awk '/ld-linux/ { print $1 }')
expect "NVRTC is found without the loader's help, and leaves signal handlers alone" "1 1 0" \
  "$(FUSELAGE_DEVICE=cpu env -u LD_LIBRARY_PATH "$loader" --inhibit-cache "$1" signals)"

FUSELAGE_DUMP_DIR=$work "$1" 1
FUSELAGE_DUMP_DIR=$work FUSELAGE_CACHE_DIR=$work/ranks "$1" ranks
for kernel in "$work"/*.cu; do
  expect "a dumped kernel builds with nvcc" "" "$(output "$2" -std=c++20 -cubin -o "$kernel.cubin" "$kernel")"
  test -s "$kernel.cubin"
done

expect "a profiler sees each compile and launch" "Fuselage: ?compile fused_*? ?fused_*? 12 1 0" \
  "$(NVTX_INJECTION64_PATH=$3 "$1" 2)"

export FUSELAGE_DEVICE=cpu
FUSELAGE_CACHE_DIR=$work/lines FUSELAGE_DUMP_DIR=$work/dump "$1" for:sm_90
expect "with a dump, a kernel's lines point into it" 4 "$(grep -la "debug_line.*" "$work"/lines/* | xargs grep -la "$work/dump" | wc -l)"
FUSELAGE_CACHE_DIR=$work/newer "$1" for:sm_990
expect "a GPU newer than NVRTC gets PTX" 4 "$(grep -la '^\.target sm_' "$work"/newer/* | wc -l)"

stub=$(find "$(dirname "$2")"/../{lib64,lib}/stubs -name libcuda.so -print -quit 2>/dev/null || true)
ln -s "$stub" "$work/libcuda.so.1"
expect "the toolkit's stub is no driver" "fuselage: running on the CPU, since*stub*6 1 0" "$(FUSELAGE_DEVICE='' FUSELAGE_CACHE_DIR=$work/stub LD_LIBRARY_PATH=$work output "$1" 1)"
