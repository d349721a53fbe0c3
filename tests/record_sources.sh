#!/usr/bin/env bash
# Usage: record_sources.sh SUITE FOLDER. Runs each test case on the CPU, and saves the CUDA and C++ source of its kernels
# in one file. The hand-written parts are left out, so that a diff of two folders shows only what the generator changed.
set -euo pipefail
export suite=$1 folder=$2.partial FUSELAGE_DEVICE=cpu OMP_WAIT_POLICY=passive LC_ALL=C

record_case() {
  local dump
  dump=$(mktemp -d)
  FUSELAGE_DUMP_DIR=$dump "$suite" --first="$1" --last="$1" --minimal >&2 || echo "record_sources: failed: $2" >&2
  # A dumped file's name ends in a hash, so they are ordered by length, which a small change seldom upsets.
  for cuda in "$dump"/*.cu; do
    [[ -e $cuda ]] || continue
    sed -sn '1p; /^\/\/ The kernel\.$/,$p' "$cuda" "${cuda%.cu}.cpp" | tr '\n' '\r' | awk '{ print length, $0 }'
  done | sort -n | cut -d ' ' -f 2- | tr '\r' '\n' >"$folder/$(tr -c 'A-Za-z0-9\n' _ <<<"${2:0:200}")"
  rm -r "$dump"
}
export -f record_case

rm -rf "$folder" && mkdir -p "$folder"
"$suite" --list-test-cases --no-intro | sed '/^\[doctest\]/d; /^====/d' | awk '{ print NR; print }' |
  xargs -d '\n' -n 2 -P "$(nproc)" bash -c 'record_case "$@"' record_case
rm -rf "$2" && mv "$folder" "$2"
