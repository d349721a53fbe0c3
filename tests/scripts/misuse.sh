#!/usr/bin/env bash
# Usage: misuse.sh SOURCE COMPILER [OPTION...]
source "$(dirname "$0")/expect.sh"
source=$1
shift

"$@" -fsyntax-only "$source"
sed -nE 's|^#(el)?if defined\((\w+)\) +// (.*)|\2 \3|p' "$source" | while read -r name words; do
  errors=$(output "$@" -fsyntax-only "-D$name" "$source" | grep 'error: ' || true)
  expect "$name: the first error says what to write" "*fuselage: *$words*" "$(head -n 1 <<<"$errors")"
  expect "$name: at most three errors" "[123]" "$(wc -l <<<"$errors")"
done
