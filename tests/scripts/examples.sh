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
expect kernel_chain "Traced: 12 bytes*0, 2, 4, 6*CUDA-style: 24 bytes*0, 3, 6, 9?" "$(./kernel_chain)"
expect option_pricing "1 kernel, 0 bytes*Monte Carlo: 8.0[12]*Closed form: 8.0213*agrees" "$(./option_pricing && echo agrees)"
expect heat "Heat before: 9216*Heat after: 9216, at most 0.9*" "$(./heat "$work/heat.ppm")"
expect "heat's picture" "P6 256 256 255 196623" "$(head -n 3 "$work/heat.ppm" | xargs) $(stat -c %s "$work/heat.ppm")"
expect mandelbrot "*area is about 1.5[12]*Wrote*" "$(./mandelbrot "$work/set.ppm")"
expect "a picture that cannot be saved" "*none/set.ppm: No such file*" "$(output ./mandelbrot "$work/none/set.ppm")"
