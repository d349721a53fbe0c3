#!/usr/bin/env bash
# Usage: coverage.sh SOURCE_FOLDER INCLUDE_FOLDER... The algorithms of Thrust, of the library, of the comparison between
# them and of the porting guide's table must be the same.
source "$(dirname "$0")/expect.sh"
root=$1
shift

names() { sort -u | xargs; }
for folder in "$@"; do [[ -d $folder/thrust ]] && break; done

# Each of Thrust's algorithms takes a policy first. So do its functions for raw memory.
theirs=$(find "$folder/thrust" -maxdepth 1 -name '*.h' ! -name memory.h ! -name per_device_resource.h -exec cat {} + |
  tr '\n' ' ' | grep -oP '\w+(?=\(\s*const thrust::detail::execution_policy_base)' | names)
expect "Thrust has 89 algorithms" 89 "$(wc -w <<<"$theirs")"

expect "the library has them all" "$theirs" \
  "$(grep -ohP '^FUSELAGE_DETAIL_ALGORITHM\(\K\w+' "$root"/include/fuselage/stl/algorithms/* | names)"
expect "each is compared with Thrust's" "$theirs" \
  "$(grep -oP '^ +(CALL\(|visit\(")\K\w+' "$root/tests/thrust/calls.hpp" | names)"
expect "the guide lists them" "$theirs" \
  "$(sed -n '/^## Coverage/,$p' "$root/docs/porting.md" | cut -s -d '|' -f 2 | grep -oP '`\K\w+(?=`)' | names)"
