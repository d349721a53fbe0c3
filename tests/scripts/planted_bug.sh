#!/usr/bin/env bash
# Usage: planted_bug.sh RUNNER. The tests must notice a look-back that joins its two parts in the wrong order,
# and a radix sort that trusts its ranks.
source "$(dirname "$0")/expect.sh"
export FUSELAGE_CACHE_DIR=$work/cache FUSELAGE_DEVICE=gpu
export RUNNER_FIND='return scan.join(before, within);' RUNNER_PLANT='return scan.join(within, before);'

expect "the bug is caught" "*is NOT correct*Status: FAILURE*" "$(output "$1" --source-file='*differential*' --abort-after=1)"

export RUNNER_FIND='!is_in_order(count)' RUNNER_PLANT=false
expect "unchecked ranks are caught" "*is NOT correct*Status: FAILURE*" "$(output "$1" --test-case='a payload keeps*')"
