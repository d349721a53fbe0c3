#!/usr/bin/env bash
# Usage: sharded_examples.sh FOLDER LAUNCHER... The launcher's words end where the number of ranks goes.
source "$(dirname "$0")/expect.sh"
cd "$1"
shift

expect "heat on three ranks" "Heat before: 4139*exchange of*Heat after: 4139, at most 0.42*" "$("$@" 3 ./sharded_heat)"
expect "and on one" "$("$@" 3 ./sharded_heat | tail -n 1)" "$(./sharded_heat | tail -n 1)"
expect "a sort" "Sorted 4194304 keys, into shards of ?1[2-5]?????, 1[2-5]?????, 1[2-5]??????" "$("$@" 3 ./sharded_sort)"
