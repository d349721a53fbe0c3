#!/usr/bin/env bash
# Usage: examples.sh FOLDER, which holds the built examples.
source "$(dirname "$0")/expect.sh"
cd "$1"

expect demo "*1 kernel*__global__*3.14*" "$(./demo)"
expect drawdown "1 kernel*fall is 4" "$(./drawdown)"
expect weighted_mean "1 kernel*Means: 8 10 11.5 8.625 7.46875" "$(./weighted_mean)"
expect run_length "1 kernel*Runs: 3a 1b 4c 2d" "$(./run_length)"
expect "run_length of nothing" "*Runs:" "$(./run_length '')"
expect softmax "1 kernel*0.090 0.245 0.665"$'\n'"0.333 0.333 0.333" "$(./softmax)"
