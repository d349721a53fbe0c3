// Rows on tensors: pipelines along an axis, and chains of stencils. arrays_torch.py has the same work in PyTorch.
// The host computes each input item from its position, so a check copies only its samples from the device.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "samples.hpp"

namespace {

using std::int64_t;
using matrix = fl::tensor<float, 2>;

constexpr int samples = 1 << 15;
constexpr int features = 4096;
constexpr float epsilon = 1e-5F;

struct setting {
  std::string name;
  int side;
  const matrix_peers& loops;
  const row_printer& printer;
};

float input_at(int64_t position) { return random_float_at(position, 1); }

template <std::size_t N>
fl::tensor<float, N> input_of(const fl::shape<N>& shape) {
  return random_floats(static_cast<int>(items_in(shape)), 1) | fl::reshape(shape);
}

void print_alone(const setting& at, int64_t size, double bytes_per_item, const action& run,
                 const std::function<bool()>& is_right) {
  at.printer.print({at.name, bytes_per_item, run, is_right}, static_cast<int>(size), {}, {});
}

/// If the row has a peer, that must pass the same check.
template <std::size_t N, std::size_t M>
void print_with_peer(const setting& at, const fl::tensor<float, N>& x, fl::tensor<float, M>& out, const action& run,
                     const std::function<bool()>& is_right) {
  const double bytes_per_item = 4.0 * static_cast<double>(x.size() + out.size()) / static_cast<double>(x.size());
  action plain;
  action tuned;
  if (const auto peer = at.loops.find(at.name); peer != at.loops.end()) {
    const action& theirs = (peer->second.is_tuned ? tuned : plain) = peer->second.make(x.data(), out.data(), at.side);
    verify({"The peer of " + at.name, bytes_per_item, theirs, is_right});
    std::fill_n(out.data(), out.size(), 0.0F);  // Only the CPU has these peers.
  }
  at.printer.print({at.name, bytes_per_item, run, is_right}, static_cast<int>(x.size()), plain, tuned);
}

/// Checks all of 32 lines along an axis. `transform` turns a line of the input into the line expected.
bool lines_match(const fl::expr<double>& found, const fl::shape<2>& shape, int axis, tolerance allowed,
                 const std::function<void(std::vector<double>&)>& transform) {
  const std::array<int64_t, 2> strides{shape.extents[1], 1};
  std::vector<int64_t> positions;
  std::vector<double> expected;
  for (const int64_t index : sample_positions(std::array{shape.extents[1 - axis]}, 32)) {
    std::vector<double> line;
    for (int64_t k = 0; k < shape.extents[axis]; ++k)
      line.push_back(input_at(positions.emplace_back(index * strides[1 - axis] + k * strides[axis])));
    transform(line);
    expected.insert(expected.end(), line.begin(), line.end());
  }
  return matches_at(positions, found, expected, allowed);
}

void print_transpose(const setting& at) {
  const matrix x = input_of(fl::shape{at.side, at.side});
  matrix out(x.shape());
  const auto expected = [side = at.side](int64_t i) { return input_at(i % side * side + i / side); };
  print_with_peer(
      at, x, out, [&] { out = x | fl::transpose(); }, [&] { return samples_match(out, samples, expected); });
}

void print_column_sums(const setting& at) {
  const matrix x = input_of(fl::shape{at.side, at.side});
  fl::tensor<float, 1> out(fl::shape{at.side});
  const auto expected = [side = int64_t{at.side}](int64_t column) {
    double sum = 0;
    for (int64_t r = 0; r < side; ++r) sum += input_at(r * side + column);
    return sum;
  };
  print_with_peer(
      at, x, out, [&] { out = x | fl::along(0, fl::sum()); },
      [&] { return samples_match(out, 1024, expected, {.absolute = 1e-2}); });
}

void print_column_scan(const setting& at) {
  const matrix x = input_of(fl::shape{at.side, at.side});
  matrix out(x.shape());
  const auto scan = [](std::vector<double>& line) { std::partial_sum(line.begin(), line.end(), line.begin()); };
  print_alone(
      at, x.size(), 8, [&] { out = x | fl::along(0, fl::scan(fl::plus)); },
      [&] { return lines_match(as_doubles(out), out.shape(), 0, {.absolute = 1e-2}, scan); });
}

/// 8,192 by 8,000 on the GPU.
fl::shape<2> image_shape(int side) { return {side / 2, side / 256 * 125}; }

void print_summed_area(const setting& at) {
  const matrix x = input_of(image_shape(at.side));
  matrix out(x.shape());
  const auto is_right = [&] {
    std::vector<int64_t> positions = sample_positions(out.shape().extents, samples);
    std::sort(positions.begin(), positions.end());
    std::vector<double> areas(out.shape().extents[1]);
    std::vector<double> expected;
    auto next = positions.begin();
    for (int64_t i = 0; i < x.size();) {
      double in_row = 0;
      for (double& area : areas) {
        area += in_row += input_at(i);
        for (; next != positions.end() && *next == i; ++next) expected.push_back(area);
        ++i;
      }
    }
    return matches_at(positions, as_doubles(out), expected, {.absolute = 0.25});
  };
  const auto run = [&] { out = x | fl::along(1, fl::scan(fl::plus)) | fl::along(0, fl::scan(fl::plus)); };
  print_alone(at, x.size(), 8, run, is_right);
}

template <std::size_t N, std::size_t K>
using offsets = std::array<fl::offset<N>, K>;

constexpr offsets<1, 3> three_points{{{0}, {1}, {-1}}};
constexpr offsets<2, 5> five_points{{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}}};
constexpr offsets<3, 7> seven_points{{{0, 0, 0}, {0, 0, 1}, {0, 0, -1}, {0, 1, 0}, {0, -1, 0}, {1, 0, 0}, {-1, 0, 0}}};
constexpr offsets<3, 27> whole_cube = [] {
  offsets<3, 27> all;
  for (int k = 0; k < 27; ++k) all[k] = {k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
  return all;
}();

constexpr auto mean_of_taps = [](const auto& taps) {
  auto sum = taps[0];
  for (std::size_t k = 1; k < taps.size(); ++k) sum += taps[k];
  return sum * (1.0F / static_cast<float>(taps.size()));
};

/// A stencil and a map on the host. It computes in floats, so its bits are the device's.
template <std::size_t N, std::size_t K, class Combine>
reference host_stencil(const reference& source, const fl::shape<N>& shape, bool wraps, const offsets<N, K>& to,
                       Combine combine) {
  return [=](int64_t position) {
    const std::array<int64_t, N> indices = indices_of(position, shape);
    std::array<float, K> taps{};
    for (std::size_t tap = 0; tap < K; ++tap) {
      int64_t neighbour = 0;
      for (std::size_t k = 0; k < N; ++k) {
        const int64_t extent = shape.extents[k];
        const int64_t index = indices[k] + to[tap].steps[k];
        neighbour =
            neighbour * extent + (wraps ? (index + extent) % extent : std::clamp<int64_t>(index, 0, extent - 1));
      }
      taps[tap] = static_cast<float>(source(neighbour));
    }
    return static_cast<double>(combine(taps));
  };
}

/// Each step replaces an item with the mean of its taps. Returns the plan.
template <std::size_t N, std::size_t K>
fl::plan print_chain(const setting& at, const fl::shape<N>& shape, const offsets<N, K>& to, int steps,
                     bool wraps = false) {
  const fl::tensor<float, N> x = input_of(shape);
  fl::tensor<float, N> out(shape);
  const auto step = fl::stencil(wraps ? fl::edge::wrap : fl::edge::clamp, to) | fl::map(mean_of_taps);
  const auto chain = [&] {
    fl::tensor_expr<float, N> y = x;
    for (int k = 0; k < steps; ++k) y = y | step;
    return y;
  };
  reference expected = input_at;
  for (int k = 0; k < steps; ++k) expected = host_stencil(expected, shape, wraps, to, mean_of_taps);
  print_with_peer(
      at, x, out, [&] { out = chain(); }, [&] { return samples_match(out, samples, expected); });
  return fl::explain(chain() | fl::store(out));
}

/// 1,024 by 512 by 512 on the GPU.
fl::shape<3> field_shape(int side) { return {side / 16, side / 32, side / 32}; }

void print_wrapped_stencil(const setting& at) {
  const fl::plan planned = print_chain(at, field_shape(at.side), whole_cube, 1, true);
  for (const fl::planned_kernel& kernel : planned.kernels()) {
    const fl::kernel_resources used = kernel.resources();
    fmt::print("{:<16} {} registers, {} bytes of spills\n", "", used.registers, used.spill_bytes);
  }
}

void print_edges(const setting& at) {
  static constexpr offsets<2, 5> across{{{0, -2}, {0, -1}, {0, 0}, {0, 1}, {0, 2}}};
  static constexpr offsets<2, 5> down{{{-2, 0}, {-1, 0}, {0, 0}, {1, 0}, {2, 0}}};
  static constexpr offsets<2, 4> around{{{0, -1}, {0, 1}, {-1, 0}, {1, 0}}};
  const auto blur = [](const auto& t) { return (t[0] + t[4] + 4.0F * (t[1] + t[3]) + 6.0F * t[2]) * 0.0625F; };
  const auto squared_gradient = [](const auto& t) {
    const auto dx = t[1] - t[0];
    const auto dy = t[3] - t[2];
    return dx * dx + dy * dy;
  };
  static constexpr float threshold = 0.04F;  // About half of the pixels pass it.

  const fl::shape<2> shape = image_shape(at.side);
  const int pitch = at.side / 2;
  const matrix padded = input_of(fl::shape{shape.extents[0], pitch});
  const fl::tensor_span<const float, 2> image = fl::tensor_span(padded).slice(1, 0, shape.extents[1]);
  fl::tensor<std::uint8_t, 2> out(shape);
  const auto run = [&] {
    out = image | fl::stencil(fl::edge::clamp, across) | fl::map(blur) | fl::stencil(fl::edge::clamp, down) |
          fl::map(blur) | fl::stencil(fl::edge::clamp, around) | fl::map(squared_gradient) |
          fl::map([](auto v) { return fl::cast<std::uint8_t>(fl::select(v > threshold, 255, 0)); });
  };

  reference expected = [=, width = shape.extents[1]](int64_t i) { return input_at(i / width * pitch + i % width); };
  for (const auto& to : {across, down}) expected = host_stencil(expected, shape, false, to, blur);
  expected = host_stencil(expected, shape, false, around,
                          [&](const auto& t) { return squared_gradient(t) > threshold ? 255 : 0; });
  print_alone(at, out.size(), 5, run, [&] { return samples_match(out, samples, expected); });
}

void print_softmax(const setting& at, int width) {
  const matrix x = input_of(fl::shape{at.side * at.side / width, width});
  matrix out(x.shape());
  const auto softmax = [](auto row) {
    const auto e = fl::exp(row - (row | fl::max()));
    return e / (e | fl::sum());
  };
  const auto on_host = [](std::vector<double>& line) {
    double total = 0;
    for (double& v : line) total += v = std::exp(v);
    for (double& v : line) v /= total;
  };
  print_alone(
      at, x.size(), 8, [&] { out = x | fl::along(1, softmax); },
      [&] { return lines_match(as_doubles(out), out.shape(), 1, {.relative = 1e-4}, on_host); });
}

void divide_by_root_mean_square(std::vector<double>& line) {
  const double root = std::sqrt(std::inner_product(line.begin(), line.end(), line.begin(), 0.0) / features + epsilon);
  for (double& v : line) v /= root;
}

void print_layernorm(const setting& at) {
  const matrix x = input_of(fl::shape{at.side, features});
  const fl::vector<float> weight = random_floats(features, 2);
  const fl::vector<float> bias = random_floats(features, 3);
  matrix out(x.shape());
  const auto normalise = [](auto row) {
    const auto centred = row - (row | fl::sum()) / features;
    return centred * fl::rsqrt(((centred * centred) | fl::sum()) / features + epsilon);
  };
  const auto on_host = [](std::vector<double>& line) {
    const double mean = std::accumulate(line.begin(), line.end(), 0.0) / features;
    for (double& v : line) v -= mean;
    divide_by_root_mean_square(line);
    for (int k = 0; k < features; ++k) line[k] = line[k] * random_float_at(k, 2) + random_float_at(k, 3);
  };
  print_alone(
      at, x.size(), 8, [&] { out = (x | fl::along(1, normalise)) * weight + bias; },
      [&] { return lines_match(as_doubles(out), out.shape(), 1, {.absolute = 1e-5}, on_host); });
}

/// It computes in floats, and rounds once.
void print_rmsnorm(const setting& at) {
  const fl::tensor<fl::bfloat16, 2> x = fl::cast<fl::bfloat16>(input_of(fl::shape{at.side, features}));
  const fl::vector<fl::bfloat16> weight = fl::cast<fl::bfloat16>(random_floats(features, 2));
  fl::tensor<fl::bfloat16, 2> out(x.shape());
  const auto normalise = [](auto row) { return row * fl::rsqrt(((row * row) | fl::sum()) / features + epsilon); };
  const auto run = [&] {
    out = fl::cast<fl::bfloat16>((fl::cast<float>(x) | fl::along(1, normalise)) * fl::cast<float>(weight));
  };
  const auto on_host = [](std::vector<double>& line) {
    const auto rounded = [](double v) { return static_cast<float>(fl::bfloat16(v)); };
    for (double& v : line) v = rounded(v);
    divide_by_root_mean_square(line);
    for (int k = 0; k < features; ++k) line[k] *= rounded(random_float_at(k, 2));
  };
  print_alone(at, x.size(), 4, run,
              [&] { return lines_match(as_doubles(out), out.shape(), 1, {.relative = 0x1.1p-8}, on_host); });
}

struct array_row {
  const char* name;
  void (*print)(const setting&);
};

// clang-format off
constexpr array_row array_rows[]{
    {"transpose", print_transpose},
    {"column_sums", print_column_sums},
    {"column_scan", print_column_scan},
    {"summed_area", print_summed_area},
    {"jacobi_4", [](const setting& at) { print_chain(at, fl::shape{at.side, at.side}, five_points, 4); }},
    {"edges", print_edges},
    {"stencil27_wrap", print_wrapped_stencil},
    {"softmax_50257", [](const setting& at) { print_softmax(at, 50257); }},
    {"softmax_131072", [](const setting& at) { print_softmax(at, 131072); }},
    {"layernorm", print_layernorm},
    {"rmsnorm_bf16", print_rmsnorm},
    {"stencil27_clamp", [](const setting& at) { print_chain(at, field_shape(at.side), whole_cube, 1); }},
    {"jacobi_3d_2", [](const setting& at) { print_chain(at, field_shape(at.side), seven_points, 2); }},
    {"jacobi_1d_4", [](const setting& at) { print_chain(at, fl::shape{at.side * at.side}, three_points, 4); }},
    {"jacobi_4_odd", [](const setting& at) { print_chain(at, fl::shape{at.side, at.side - 1}, five_points, 4); }}};
// clang-format on

}  // namespace

bool is_array_row(const std::string& name) {
  return std::ranges::any_of(array_rows, [&](const array_row& each) { return name == each.name; });
}

void print_array_rows(int side, const matrix_peers& loops, const row_printer& printer) {
  for (const array_row& each : array_rows) {
    if (printer.is_wanted(each.name)) each.print({each.name, side, loops, printer});
  }
}
