#!/usr/bin/env bash
# Usage: settings.sh PROBE COMMAND. A setting or argument as people type it acts as its clean form, or names the cause.
source "$(dirname "$0")/expect.sh"
probe=$1 fuselage=$2
export FUSELAGE_DEVICE=cpu FUSELAGE_CACHE_DIR=$work/cache
mkdir "$work/start" "$work/temporary"
cd "$work/start"
run() { output env "$@" "$probe" 1; }
expect "the clean form" "6 1 0" "$(run)"
key=$(basename "$work"/cache/* .kernel)

# As env files, CRLF scripts and careless quoting leave a value.
for form in ' %s ' $'%s\r' '"%s"' "'%s'" $'\t" %s"\r\n'; do
  typed() { printf -v text "$form" "$2" && printf '%s' "${1:+$1=}$text"; }
  expect "every variable as ${form@Q}" "fuselage: read *6 0 1" "$(run "$(typed FUSELAGE_DEVICE CPU)" \
    "$(typed FUSELAGE_CACHE_DIR "$work/cache")" "$(typed FUSELAGE_CACHE_MIB 5)" "$(typed FUSELAGE_STRICT 1)" \
    "$(typed FUSELAGE_LOG All)" "$(typed FUSELAGE_DUMP_DIR "$work/dump")" "$(typed FUSELAGE_CXX c++)" \
    "$(typed FUSELAGE_CXX_SECONDS 100)" "$(typed TMPDIR "$work/temporary")")"
  expect "and every argument" "1 kernel, * in $work/cache" "$(output "$fuselage" "$(typed '' Cache)" "$(typed '' TRIM)" \
    "$(typed '' --Dir)" "$(typed '' "$work/cache")" --mib "$(typed '' '9 MiB')")"
  expect "and a key" "// fused_*" "$(output "$fuselage" cache show "$(typed '' "${key^^}")")"
done
expect "the dump has one folder" "$work/dump" "$(echo "$work"/dump*)"

for blank in '' ' ' $'\r' '""'; do
  expect "${blank@Q} counts as unset" "6 0 1" "$(run {FUSELAGE_{CACHE_MIB,STRICT,LOG,DUMP_DIR,CXX,CXX_SECONDS},TMPDIR}="$blank")"
done
expect "the compiler gets a TMPDIR that it can use" "6 1 0" \
  "$(run FUSELAGE_CXX=clang++-14 FUSELAGE_CACHE_DIR="$work/clang" TMPDIR="'$work/temporary'")"
expect "a TMPDIR that does not exist" "error: *$work/none*TMPDIR*" "$(run TMPDIR="$work/none")"

for name in FUSELAGE_CACHE_DIR FUSELAGE_DUMP_DIR FUSELAGE_CXX TMPDIR; do
  for path in '~' '~/x' '"~someone/x"'; do
    expect "$name=$path" "error: $name is *tilde*in full." "$(run "$name=$path")"
  done
  for path in '$HOME/x' "$work"'/${USER}/x'; do
    expect "$name=$path" "error: $name is *variable*in full." "$(run "$name=$path")"
  done
done
expect "--dir=~/x" "fuselage: --dir is *tilde*" "$(output "$fuselage" cache list --dir=~/x)"
expect "none of those made a folder" "" "$(ls -A)"

expect "a number may have its own unit" "6 0 1" "$(run FUSELAGE_CACHE_MIB=512M FUSELAGE_CXX_SECONDS='30 s')"
for size in 1G 1.5 1,024 0x10 5000000000 MiB; do
  expect "a size of $size" "error: FUSELAGE_CACHE_MIB is \"$size\"*whole number of MiB*" "$(run FUSELAGE_CACHE_MIB=$size)"
  expect "and as an argument" "fuselage: --mib is \"$size\"*" "$(output "$fuselage" cache trim --mib $size)"
done
expect "minutes are not taken for seconds" "error: *whole number of seconds*" "$(run FUSELAGE_CXX_SECONDS=5m)"
expect "a compiler with options" "error: FUSELAGE_CXX *c++ -O2*one program, with no options*" "$(run FUSELAGE_CXX='c++ -O2')"

ln -s "$(command -v c++)" "$work/start/c++"
expect "relative paths keep their meaning when the program changes directory" "18 1 1" \
  "$(FUSELAGE_CACHE_DIR=../cache/ FUSELAGE_CXX=./c++ TMPDIR=../temporary output "$probe" 1 cd:/ 2)"

expect "an empty --dir clears nothing" "fuselage: --dir is empty*2 kernels*" \
  "$(output "$fuselage" cache clear --dir '' && "$fuselage" cache list)"
expect "nor does an empty size" "*--mib*2 kernels*" "$(output "$fuselage" cache trim --mib '' && "$fuselage" cache list)"
expect "a file for a folder" "fuselage: *.kernel is a file*" "$(output "$fuselage" cache verify --dir "$work/cache/$key.kernel")"
expect "a file for a key" "// fused_*" "$(output "$fuselage" cache show "$work/cache/$key.kernel" $'\r')"
for typo in fuselage_log=1 FUSELAGE_CXX_SECONDS=long 'FUSELAGE_DUMP_DIR=~'; do
  expect "doctor finds $typo" "PROBLEM  settings  ${typo%=*} is *" "$(output env FUSELAGE_CXX=true "$typo" "$fuselage" doctor)"
done
