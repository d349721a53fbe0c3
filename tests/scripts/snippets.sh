#!/usr/bin/env bash
# Usage: snippets.sh LIBRARIES SOURCE_FOLDER COMPILER [OPTION...]. Joins each page's C++ into a program, and runs it.
source "$(dirname "$0")/expect.sh"
read -ra libraries <<<"$1"
root=$2
shift 2
pages=(README.md docs/{tutorial,functors,tensors,ordering,tables,programs,porting,deployment,reference}.md)
[[ ${libraries[0]} != *fuselage_mpi* ]] || pages+=(docs/scaling.md)

for page in "${pages[@]}"; do
  awk '
    /^```cpp/ { inside = 1; next }
    /^```/ { inside = 0 }
    inside && /^(#include|namespace|struct|FUSELAGE_)/ { print; next }
    inside { body = body $0 "\n" }
    END { print "#include <iostream>\nint main() {\n" body "}" }' "$root/$page" >"$work/page.cpp"
  "$@" "$work/page.cpp" "${libraries[@]}" -fopenmp -Wl,-rpath,"$(dirname "${libraries[0]}")" -o "$work/page"
  printed=$("$work/page")
  expect "$page runs" "*kernel 1: fused_*" "$printed"
  shown=$(sed -n '/^```cuda/,/^```/{/^```/d;p}' "$root/$page" | tr -d ' \n')
  [[ $(tr -d ' \n' <<<"$printed") == *"$shown"* ]] || expect "$page shows the kernel" "$shown" "another"
  while read -r promised; do
    grep -qxF -- "$promised" <<<"$printed" || expect "$page prints what it says" "$promised" "$printed"
  done < <(sed -n "s|^std::cout.*'\\\\n';  // \(\[.*\)|\1|p" "$root/$page")
done
