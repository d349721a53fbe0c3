#!/usr/bin/env bash
# Usage: release.sh SOURCE_FOLDER. Programs that were written for release 0.1.0 keep working, and its cache entries stay
# readable. Other tests build and run those programs and read that entry. This one keeps them as they were released.
source "$(dirname "$0")/expect.sh"
cd "$1"

expect "the list of fixtures is the release's" "f889777f0ece787df74568a7e299d46bdbd2426f6dc15b5fd1b7e293dbd720b9 *" "$(sha256sum tests/release/SHA256SUMS)"
expect "no fixture has changed: mend the library instead, and put a new example in a new file" "" \
  "$(output sha256sum --check --quiet tests/release/SHA256SUMS)"
for example in $(grep -oP 'examples/\K\w+(?=\.cpp)' tests/release/SHA256SUMS); do
  expect "a test runs $example" "?*" "$(grep -E "\./$example\b|TARGET_FILE:$example>" tests/scripts/examples.sh tests/CMakeLists.txt)"
done
