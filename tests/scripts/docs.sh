#!/usr/bin/env bash
# Usage: docs.sh SOURCE_FOLDER COMPILER [OPTION...]. The docs name all that is public, and their links and chart hold.
source "$(dirname "$0")/expect.sh"
cd "$1"
shift 2

printf '#include <fuselage/%s.hpp>\n' stl dlpack >"$work/all.cpp"
printf '#if __has_include(<mpi.h>)\n#include <fuselage/mpi.hpp>\n#endif\n' >>"$work/all.cpp"
clang++-14 "$@" -fsyntax-only -Xclang -ast-list "$work/all.cpp" |
  grep -P '^fuselage::((stl|random|edge|tuple_io|cuda|mpi|placeholders)::)*[a-z]\w*$' | grep -v 'detail$' | sort -u >"$work/names"
expect "the public names are found" "*fuselage::stl::zip_iterator*" "$(<"$work/names")"
undocumented() {
  while read -r name; do
    page=docs/reference.md
    [[ $name != fuselage::stl::* ]] || page=docs/porting.md
    grep -qP "\`(\w+::)*${name##*::}\b" $page || echo "$name"
  done <"$work/names"
  grep -rhoP 'setting\("\KFUSELAGE_\w+' jit | sort -u | while read -r name; do
    grep -qF "| \`$name\`" docs/cache.md && grep -qF "\"$name\"" jit/command/doctor.cpp || echo "$name"
  done
}
expect "and documented, as is each setting" "" "$(undocumented)"

broken() {
  for page in README.md docs/*.md; do
    sed '/^```/,/^```/d; s/`[^`]*`//g' "$page" | grep -oP '\]\(\K[^)]+' | while IFS='#' read -r file heading; do
      target=$(dirname "$page")/${file:-$(basename "$page")}
      [[ -e $target ]] && { [[ -z $heading ]] || grep -qiP "^#+ ${heading//-/\\W+}$" "$target"; } || echo "$page: $file#$heading"
    done || true
  done
}
expect "each link leads somewhere" "" "$(broken)"
expect "the chart shows the table" "" "$(bash tests/benchmarks/chart.sh | diff - docs/speed.svg)"
