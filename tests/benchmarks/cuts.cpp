// Pipelines in which fusing would repeat work, each as it is written and with every stage evaluated into a vector.
#include <fmt/core.h>

#include <stdexcept>

#include "bench.hpp"

namespace {

/// `pipeline(stage)` gives an expression, and passes each of its parts through `stage`.
template <class Pipeline>
void compare(const char* name, const Pipeline& pipeline) {
  fl::vector<float> fused;
  fl::vector<float> staged;
  const action run_fused = [&] { fused = pipeline([](const auto& x) { return x; }); };
  const action run_staged = [&] { staged = pipeline([](const auto& x) { return fl::expr<float>(fl::eval(x)); }); };
  run_fused();
  run_staged();
  if (!((fused == staged) | fl::all()).get()) throw std::runtime_error(fmt::format("{} is wrong", name));
  const auto ms = medians_of({run_staged, run_fused}, time_once);
  fmt::print("{:<16} staged {:7.3f}  fuselage {:7.3f} ms  {:5.2f}x\n", name, ms[0], ms[1], ms[0] / ms[1]);
}

}  // namespace

void print_cuts(int size) {
  const fl::vector<float> x = random_floats(size, 1);
  const int width = 16384;
  const auto jacobi = fl::stencil(fl::shape{size / width, width}, fl::edge::clamp, fl::offset{-1, 0}, fl::offset{0, -1},
                                  fl::offset{0, 0}, fl::offset{0, 1}, fl::offset{1, 0}) |
                      fl::map([](auto... tap) { return (tap + ...) * 0.2F; });
  compare("jacobi_4", [&](auto stage) { return stage(stage(stage(x | jacobi) | jacobi) | jacobi) | jacobi; });
  compare("light_stencil", [&](auto stage) { return stage(x * x + 1.0F) | jacobi; });
  compare("heavy_stencil", [&](auto stage) { return stage(fl::sin(fl::exp(x))) | jacobi; });

  const int table = size / 64;
  const fl::span<const float> a = fl::span(x).subspan(0, table);
  const fl::vector<int> indices = (random_bits(size / 4, 3) >> 32) % static_cast<unsigned>(table);
  compare("gather_sort", [&](auto stage) { return stage(a | fl::gather(indices)) | fl::sort(); });
  compare("heavy_sort", [&](auto stage) { return stage(fl::sin(fl::exp(x)) | fl::slice(0, size / 4)) | fl::sort(); });
}
