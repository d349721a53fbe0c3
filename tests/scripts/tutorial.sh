#!/usr/bin/env bash
# Usage: tutorial.sh PAGE LIBRARY COMPILER [OPTION...]. Joins the page's C++ snippets into a program, and runs it.
source "$(dirname "$0")/expect.sh"
page=$1 library=$2
shift 2

awk '
  /^```cpp/ { inside = 1; next }
  /^```/ { inside = 0 }
  inside && /^(#include|namespace|struct|FUSELAGE_STRUCT)/ { print; next }
  inside { body = body $0 "\n" }
  END { print "#include <iostream>\nint main() {\n" body "}" }' "$page" >"$work/page.cpp"
"$@" "$work/page.cpp" "$library" -fopenmp -Wl,-rpath,"$(dirname "$library")" -o "$work/page"
expect "the snippets run" "*kernel 1: fused_*" "$("$work/page")"
