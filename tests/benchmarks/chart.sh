#!/usr/bin/env bash
# Usage: chart.sh >docs/speed.svg. Draws the ratios in the GPU table of docs/performance.md, on a log scale.
sed -n '/^## On the GPU/,/^###/p' "$(dirname "$0")/../../docs/performance.md" | tr -d '*`' | LC_ALL=C awk -F ' *[|] *' '
  function x(ratio) { return int(190 + 120 * log(ratio) / log(2)) }
  $7 ~ /^[0-9.]+$/ { name[++n] = $2; ratio[n] = $7 }
  END {
    height = 50 + 18 * n
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"660\" height=\"%d\" font-family=\"sans-serif\" font-size=\"12\">\n", height
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    print "<text x=\"190\" y=\"16\" font-weight=\"bold\">Times as fast as tuned CUB</text>"
    for (tick = 1; tick <= 8; tick *= 2) {
      printf "<path d=\"M%d 26V%d\" stroke=\"#ccc\"/>", x(tick), height - 18
      printf "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%d</text>\n", x(tick), height - 4, tick
    }
    for (k = 1; k <= n; ++k) {
      y = 18 + 18 * k
      printf "<text x=\"160\" y=\"%d\" text-anchor=\"end\">%s</text>", y + 4, name[k]
      printf "<path d=\"M190 %dH%d\" stroke=\"%s\" stroke-width=\"12\"/>", y, x(ratio[k]), (ratio[k] < 1 ? "#c44" : "#27a")
      printf "<text x=\"%d\" y=\"%d\">%s</text>\n", x(ratio[k] < 1 ? 1 : ratio[k]) + 5, y + 4, ratio[k]
    }
    print "</svg>"
  }'
