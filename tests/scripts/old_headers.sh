#!/usr/bin/env bash
# Usage: old_headers.sh SOURCE_FOLDER COMPILER [OPTION...]. The library builds with the oldest toolkit's headers.
source "$(dirname "$0")/expect.sh"
root=$1
shift

{
  grep -lP '#include (<cuda|"jit/cuda/driver)' -r "$root/jit" --include '*.cpp' | sed 's/.*/#include "&"/'
  echo 'static_assert(CUDA_VERSION == 12010);'
} >"$work/all.cpp"
expect "all that calls the driver compiles" "" "$(output "$@" -fsyntax-only "$work/all.cpp")"
