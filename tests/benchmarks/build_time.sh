#!/usr/bin/env bash
# Usage: build_time.sh SOURCE_FOLDER BUILD_FOLDER CXX NVCC. Times one object file each, best of three.
set -euo pipefail
export LC_ALL=C TIMEFORMAT=%R
object=$(mktemp)
trap 'rm -f "$object"' EXIT
seconds() { for _ in 1 2 3; do { time "$@" -std=c++20 -O2 -c -o "$object"; } 2>&1; done | sort -n | head -n 1; }

theirs=$(seconds "$4" --extended-lambda -arch=sm_90 "$1/tests/benchmarks/demo_twin.cu")
ours=$(seconds "$3" -I"$1/include" -I"$2/include" "$1/examples/demo.cpp")
awk -v theirs="$theirs" -v ours="$ours" \
  'BEGIN { printf "building the demo  nvcc %.2f  fuselage %.2f s  %.2fx\n", theirs, ours, theirs / ours }'
