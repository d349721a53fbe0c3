#!/usr/bin/env bash
# Usage: word_count.sh PROGRAM HEADER_FOLDER
source "$(dirname "$0")/expect.sh"
program=$1

agrees() { expect "$1" "$(LC_ALL=C wc <"$work/text" | xargs)" "$("$program" "$work/text" | cut -d ' ' -f 1-3)"; }

for text in '' 'a' ' ' '\n' 'two words' ' lead and trail \n' 'crlf\r\nlines\r\n' 'tab\tvertical\vfeed\fend' 'größe café\n'; do
  printf "$text" >"$work/text"
  agrees "'$text'"
done

find -L "$2" -name '*.h' -type f -print0 | sort -z | xargs -0 cat | LC_ALL=C tr -cd '\t-\r -~' >"$work/text"
agrees "$(stat -c %s "$work/text") bytes of headers"
expect "a pipe is read" "1 2 4 *" "$(echo a b | "$program" /dev/stdin)"
expect "a missing file is named" "*none: No such file*" "$(output "$program" "$work/none")"
expect "so is a folder" "*Is a directory*" "$(output "$program" "$work")"
