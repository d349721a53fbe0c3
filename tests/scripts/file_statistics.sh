#!/usr/bin/env bash
# Usage: file_statistics.sh PROGRAM
source "$(dirname "$0")/expect.sh"
program=$1
of_text() { printf "$1" >"$work/text" && "$program" "$work/text" 2>/dev/null; }

{ seq 500000 && head -c 300000 /dev/zero && seq 10; } >"$work/long file"
expect "a file that is larger than the memory" "*?#*#]*$(wc -c <"$work/long file") bytes, 500010 lines, the longest of 300001 bytes*" \
  "$(output "$program" "$work/long file" 1)"
expect "entropy" "8 bytes, 2 lines, the longest of 3 bytes, and 2 bits of entropy a byte" "$(of_text 'abc\ncba\n')"
expect "Windows line ends, and none at the end" "8 bytes, 2 lines, the longest of 3 bytes*" "$(of_text 'abc\r\ncba')"
expect "an empty file" "0 bytes, 0 lines, the longest of 0 bytes, and 0 bits*" "$(of_text '')"
expect "a missing file" "*none: No such file*" "$(output "$program" "$work/none")"
expect "a folder" "*is not a regular file*" "$(output "$program" "$work")"
expect "a bad size" '*MIB is "1x"*' "$(output "$program" "$work/text" 1x)"
