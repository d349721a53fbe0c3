// The rows in Thrust and CUB. Each is linked twice: for the GPU, and for Thrust's OpenMP back end.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

using action = std::function<void()>;
using peers = std::map<std::string, action>;

/// A position or a count, or a sum that rounding may change.
using answer = std::variant<std::ptrdiff_t, float>;

/// Each array has `size` items, on the device under test.
struct arrays {
  int size;
  const float* x;  ///< Uniform in [-1, 1), as is `y`.
  const float* y;
  const int* keys;  ///< Rising, in runs of 16 on average.
  float* out;
  float* spare;
  int* heads;
  std::vector<answer>* answers;  ///< What the plain calls return is added to it.
};

constexpr int softmax_width = 4096;

/// Stencils run over planes of 512 by 512, and leave out the items whose taps would pass either end.
constexpr int stencil_row = 512;
constexpr int stencil_plane = 512 * 512;

/// One Thrust call a step, with the default policy and no allocation of intermediates.
peers plain_peers(const arrays& data);

/// The same calls in `fuselage::stl`.
peers ported_calls(const arrays& data);

/// The source of `plain_peers` itself, built by nvcc against `fuselage::thrust`. It has only the GPU's rows.
peers unchanged_calls(const arrays& data);
void map_with_linked_functor(float* items, int size);

/// Some of the calls in `fuselage::stl`, inside `fl::fuse`.
peers fused_calls(const arrays& data);

/// The fastest form found: fused functors, and on the GPU CUB's calls with reused scratch and no wait.
peers tuned_peers(const arrays& data);

/// Milliseconds on the device's own clock.
double time_once(const action& run);

/// The hardware, and the peers' version.
std::string describe_peers();
