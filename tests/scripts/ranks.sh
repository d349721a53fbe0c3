#!/usr/bin/env bash
# Usage: ranks.sh RANK_SUITE LAUNCHER... The launcher's words end where the number of ranks goes.
source "$(dirname "$0")/expect.sh"
suite=$1
shift

status_of() { timeout 120 "$@" >"$work/output" 2>&1 && echo 0 || echo $?; }
for fault in "a rank is killed" "a rank exits with a failure"; do
  expect "the job ends if $fault" "!(0|124)" "$(status_of "$@" 3 "$suite" --no-skip --test-case="$fault")"
done
expect "a rank that outlasts the others gets an error" 0 "$(status_of "$@" 3 "$suite" --no-skip --test-case="ranks end MPI")"

export FUSELAGE_CACHE_DIR=$work/cache FUSELAGE_LOG=all
sums=("$suite" --test-case="float folds*")
expect "ranks fill one empty cache together" 0 "$(status_of "$@" 4 "${sums[@]}")"
expect "and each compiles or waits" "[1-9]*" "$(grep -c 'compiled' "$work/output")"
expect "they find all of it in the next job" "0 0" "$(status_of "$@" 4 "${sums[@]}") $(grep -c 'compiled' "$work/output")"
