#!/usr/bin/env bash
# Usage: misuse.sh SOURCE COMPILER [OPTION...]
source "$(dirname "$0")/expect.sh"
source=$1
shift

"$@" -fsyntax-only "$source"

# Each case starts from the same headers, so parse them once.
grep '^#include' "$source" >"$work/headers.hpp"
"$@" -x c++-header "$work/headers.hpp" -o "$work/headers.hpp.gch"
set -- "$@" -include "$work/headers.hpp"

sed -nE 's|^#(el)?if defined\((\w+)\) +// (.*)|\2 \3|p' "$source" | while read -r name words; do
  errors=$(output "$@" -fsyntax-only "-D$name" "$source" | grep 'error: ' || true)
  expect "$name: the first error says what to write" "*fuselage: *$words*" "$(head -n 1 <<<"$errors")"
  expect "$name: at most three errors" "[123]" "$(wc -l <<<"$errors")"
done
