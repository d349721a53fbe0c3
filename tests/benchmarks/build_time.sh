#!/usr/bin/env bash
# Usage: build_time.sh SOURCE_FOLDER BUILD_FOLDER CXX NVCC. Times one object file each, best of three.
set -euo pipefail
export LC_ALL=C TIMEFORMAT=%R
object=$(mktemp)
trap 'rm -f "$object"' EXIT
seconds() { for _ in 1 2 3; do { time "$@" -std=c++20 -O2 -c -o "$object"; } 2>&1; done | sort -n | head -n 1; }
report() {
  awk -v what="$1" -v theirs="$theirs" -v ours="$ours" \
    'BEGIN { printf "building %s  thrust %.2f  fuselage %.2f s  %.2fx\n", what, theirs, ours, theirs / ours }'
}

theirs=$(seconds "$4" --extended-lambda -arch=sm_90 "$1/tests/benchmarks/demo_twin.cu")
ours=$(seconds "$3" -I"$1/include" -I"$2/include" "$1/examples/demo.cpp")
report "the demo"

plain=(-x cu -arch=sm_90 --extended-lambda "$1/tests/benchmarks/plain_peers.cpp")
theirs=$(seconds "$4" "${plain[@]}")
ours=$(seconds "$4" -I"$2/include/fuselage/drop_in" -I"$1/include" -I"$2/include" --expt-relaxed-constexpr -rdc=true \
  -gencode arch=compute_90,code=lto_90 "${plain[@]}")
report "the plain calls"
