#!/usr/bin/env bash
# Usage: unchanged.sh SOURCE_FOLDER BUILD_FOLDER thrust|stored [NAME...]. Builds these programs of tests/unchanged, or
# all, against Fuselage. Each must print what it does with Thrust: now, on a GPU, or as stored in NAME.txt.
source "$(dirname "$0")/expect.sh"
source "$(dirname "$0")/nvcc.sh"
folder=$1/tests/unchanged
oracle=$3
shift 3
(($# > 0)) || set -- $(basename -s .cu "$folder"/*.cu)

thrust() { with_thrust "$folder/$1.cu" -o "$work/$1.thrust" && "$work/$1.thrust"; }
stored() { cat "$folder/$1.txt"; }
compare() {
  with_fuselage "$folder/$1.cu" -o "$work/$1" && "$work/$1" >"$work/$1.ours" && $oracle "$1" >"$work/$1.theirs" &&
    diff "$work/$1".{theirs,ours} && echo "ok: $1" || echo "$1" >>"$work/failed"
}

: >"$work/failed"
for name in "$@"; do
  while (($(jobs -r | wc -l) >= $(nproc))); do wait -n; done
  compare "$name" &
done
wait
expect "no program differs" "" "$(<"$work/failed")"
