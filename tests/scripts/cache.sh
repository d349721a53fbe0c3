#!/usr/bin/env bash
# Usage: cache.sh PROBE. The probe prints its result, its compiles and its disk hits.
source "$(dirname "$0")/expect.sh"
probe=$1
cache="$work/a \"cache\" \$(of) größe"
export FUSELAGE_CACHE_DIR=$cache
warning="fuselage: kernels are not being cached*"

expect "a first process compiles" "18 2 0" "$("$probe" 1 2)"
expect "a second compiles nothing" "18 0 2" "$("$probe" 1 2)"
expect "the folder is private" 700 "$(stat -c %a "$cache")"

entries=("$cache"/*.kernel)
truncate -s $(($(stat -c %s "${entries[0]}") / 2)) "${entries[0]}"
expect "half an entry is rebuilt" "18 1 1" "$("$probe" 1 2)"
printf '\x55\xaa' | dd of="${entries[0]}" bs=1 seek=200 conv=notrunc status=none
expect "a changed entry is rebuilt" "18 1 1" "$("$probe" 1 2)"
cp "${entries[0]}" "${entries[1]}"
expect "an entry under another's name is rebuilt" "18 1 1" "$("$probe" 1 2)"
chmod o+w "${entries[0]}"
expect "an entry that others can write is rebuilt" "18 1 1" "$("$probe" 1 2)"
rm "${entries[0]}"
mkfifo "${entries[0]}"
expect "a pipe in an entry's place is replaced" "18 1 1" "$("$probe" 1 2)"

chmod a-w "$cache"
expect "a read-only cache is read" "*36 1 2" "$(output "$probe" 1 2 3)"
chmod 777 "$cache"
expect "a folder that others can write is not used" "$warning"$'\n'"18 2 0" "$(output "$probe" 1 2)"
chmod 700 "$cache"
expect "the cache may be deleted mid-run" "30 1 1" "$("$probe" 1 delete 4)"

touch "$work/file"
result=$(FUSELAGE_CACHE_DIR=$work/file/below output "$probe" 1 2)
expect "a cache that cannot be written is a warning" "$warning"$'\n'"18 2 0" "$result"
expect "given once" 2 "$(wc -l <<<"$result")"
expect "so is a missing home" "$warning"$'\n'"6 1 0" "$(output env -u HOME -u XDG_CACHE_HOME FUSELAGE_CACHE_DIR= "$probe" 1)"
FUSELAGE_CACHE_DIR='' XDG_CACHE_HOME=$work/xdg "$probe" 1
expect "the default is the XDG cache" "*.kernel" "$(ls "$work/xdg/fuselage")"

export FUSELAGE_CACHE_DIR=$work/failing
expect "a full disk is a warning" "${warning}No space left*"$'\n'"18 2 0" "$(output "$probe" full 1 2)"
expect "and leaves nothing behind" "" "$(ls -A "$FUSELAGE_CACHE_DIR")"
expect "a writer is killed midway" "" "$("$probe" killed 1 || true)"
expect "and leaves only a draft" "*.kernel.??????" "$(ls -A "$FUSELAGE_CACHE_DIR")"
expect "which the next process ignores" "6 1 0" "$("$probe" 1)"

export FUSELAGE_CACHE_DIR=$work/shared
while [[ -d $work && ! -e $work/done ]]; do
  rm -f "$FUSELAGE_CACHE_DIR"/* && sleep 0.05
done &
users=()
for i in {1..32}; do
  "$probe" 1 2 >"$work/result$i" 2>/dev/null &
  users+=($!)
done
wait "${users[@]}"
touch "$work/done" && wait
expect "32 processes share a cold cache that another empties" "32 18 2" \
  "$(awk '{ print $1, $2 + $3 }' "$work"/result* | uniq -c | xargs)"
"$probe" 1 2
expect "and leave one file for each kernel" 2 "$(find "$FUSELAGE_CACHE_DIR" -type f | wc -l)"

old=$FUSELAGE_CACHE_DIR/$(printf '%032d' 0).kernel
touch -d '2 days ago' "$FUSELAGE_CACHE_DIR"/*
truncate -s 2M "$old" "$FUSELAGE_CACHE_DIR/notes.kernel"
touch -d '1 day ago' "$old"
FUSELAGE_CACHE_MIB=1 "$probe" 1 3
expect "the least recently used entries go first" "36 1 2" "$("$probe" 1 2 3)"
expect "other files stay" "*/notes.kernel" "$(find "$FUSELAGE_CACHE_DIR" -size +1M)"
