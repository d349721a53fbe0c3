// Pitched copies, permutations, reductions, scans and stencils of tensors, over shapes and item sizes. Each is timed
// beside its floor.
#include <fmt/core.h>
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <future>
#include <limits>
#include <memory>

#include "samples.hpp"

namespace {

using std::int64_t;

constexpr int samples = 4096;

struct point {
  std::string name;
  int64_t bytes;  ///< Read and written.
  action run;
  std::function<bool()> is_right;
};

/// Allocates a point's output, which lasts as long as the point.
using make_point = std::function<point()>;

struct ratio {
  double of_floor;
  std::string name;
};

/// Items are multiples of this, from 1 to 255 times, so that they use all their bytes and none is 0.
template <class T>
constexpr T unit = std::is_integral_v<T> ? std::numeric_limits<T>::max() / 255 : T{1} / 3;

/// Greater items are rarer, so that the maxima of even the longest lines differ.
template <class T>
fl::expr<T> random_items(int size) {
  return random_bits(size, 1) | fl::map([](auto bits) {
           const auto level = 8 * fl::min(fl::countl_zero(bits), 30) + fl::cast<int>(bits & 7U) + 1;
           return fl::cast<T>(fl::cast<T>(level) * unit<T>);
         });
}

template <class T>
double item_at(std::uint64_t position) {
  const std::uint64_t bits = random_bits_at(position, 1);
  const int level = 8 * std::min(std::countl_zero(bits), 30) + static_cast<int>(bits & 7U) + 1;
  return static_cast<T>(static_cast<T>(level) * unit<T>);
}

template <class T, std::size_t N>
fl::tensor_span<const T, N> front_of(const fl::vector<T>& items, const fl::shape<N>& shape) {
  return {fl::span(items).subspan(0, items_in(shape)), shape};
}

template <class T, std::size_t N>
std::string name_of(const std::string& work, const fl::shape<N>& shape) {
  return fmt::format("{} B {:<21} {}", sizeof(T), work, fmt::join(shape.extents, " x "));
}

/// The output is an existing tensor of `out_shape`. `store` writes to it.
template <class T, std::size_t N>
point point_into(const std::string& name, int64_t bytes, const fl::shape<N>& out_shape,
                 const std::function<void(fl::tensor<T, N>&)>& store, const reference& expected,
                 int64_t checked = samples, tolerance allowed = {}) {
  const auto out = std::make_shared<fl::tensor<T, N>>(out_shape);
  return {name, bytes, [=] { store(*out); }, [=] { return samples_match(*out, checked, expected, allowed); }};
}

template <class T>
point pitched_read(const fl::vector<T>& items, int64_t height, int64_t width, int64_t pitch) {
  const auto x = front_of(items, fl::shape{height, pitch}).slice(1, 0, width);
  return point_into<T, 2>(
      name_of<T>(fmt::format("from pitch {}", pitch), x.shape()), 2 * x.size() * sizeof(T), x.shape(),
      [=](auto& out) { out = x; }, [=](int64_t i) { return item_at<T>(i / width * pitch + i % width); });
}

/// The gaps between the rows must keep their zeros.
template <class T>
point pitched_write(const fl::vector<T>& items, int64_t height, int64_t width, int64_t pitch) {
  const auto x = front_of(items, fl::shape{height, width});
  return point_into<T, 2>(
      name_of<T>(fmt::format("to pitch {}", pitch), x.shape()), 2 * x.size() * sizeof(T), {height, pitch},
      [=](auto& out) { fl::eval(x | fl::store(fl::tensor_span(out).slice(1, 0, width))); },
      [=](int64_t i) { return i % pitch < width ? item_at<T>(i / pitch * width + i % pitch) : 0; });
}

template <class T, std::size_t N>
point permutation(const fl::vector<T>& items, const fl::shape<N>& shape, const std::array<int, N>& order) {
  const auto x = front_of(items, shape);
  fl::shape<N> permuted = shape;
  for (std::size_t k = 0; k < N; ++k) permuted.extents[k] = shape.extents[order[k]];
  const auto expected = [=, strides = x.strides()](int64_t i) {
    const std::array<int64_t, N> indices = indices_of(i, permuted);
    int64_t position = 0;
    for (std::size_t k = 0; k < N; ++k) position += indices[k] * strides[order[k]];
    return item_at<T>(position);
  };
  const auto permute = std::apply([](auto... axis) { return fl::permute(axis...); }, order);
  return point_into<T, N>(
      name_of<T>(N == 2 ? "transpose" : fmt::format("permute {}", fmt::join(order, ",")), shape),
      2 * x.size() * sizeof(T), permuted, [=](auto& out) { out = x | permute; }, expected);
}

enum class fold { sum, max };

template <fold Kind, class T, std::size_t N>
point reduction(const fl::vector<T>& items, const fl::shape<N>& shape, int axis) {
  const auto x = front_of(items, shape);
  const auto reduced = [=] {
    if constexpr (Kind == fold::sum) {
      return x | fl::along(axis, fl::sum());
    } else {
      return x | fl::along(axis, fl::max());
    }
  };
  using total = typename decltype(reduced())::value_type;
  const int64_t length = shape.extents[axis];
  const auto expected = [=, stride = x.strides()[axis]](int64_t i) {
    const int64_t first = i / stride * stride * length + i % stride;
    double result = 0;
    for (int64_t k = 0; k < length; ++k) {
      const double item = item_at<T>(first + k * stride);
      result = Kind == fold::sum ? result + item : std::max(result, item);
    }
    return result;
  };
  const double rounding = std::is_same_v<T, float> ? 1e-4 : std::is_same_v<T, double> ? 1e-9 : 0;
  return point_into<total, N - 1>(
      name_of<T>(fmt::format("{} along {}", Kind == fold::sum ? "sum" : "max", axis), shape),
      x.size() * sizeof(T) + x.size() / length * sizeof(total), reduced().shape(), [=](auto& out) { out = reduced(); },
      expected, std::clamp<int64_t>((1 << 22) / length, 2, samples), {.relative = rounding});
}

/// A running maximum, as that has the items' own type.
template <class T, std::size_t N>
point scan(const fl::vector<T>& items, const fl::shape<N>& shape, int axis) {
  const auto x = front_of(items, shape);
  const int64_t length = shape.extents[axis];
  const auto expected = [=, stride = x.strides()[axis]](int64_t i) {
    double result = 0;
    for (int64_t k = 0; k <= i / stride % length; ++k) result = std::max(result, item_at<T>(i - k * stride));
    return result;
  };
  return point_into<T, N>(
      name_of<T>(fmt::format("scan along {}", axis), shape), 2 * x.size() * sizeof(T), shape,
      [=](auto& out) { out = x | fl::along(axis, fl::scan(fl::maximum)); }, expected,
      std::clamp<int64_t>((1 << 22) / length, 2, samples));
}

/// The greatest of each item and its two neighbours.
template <class T, std::size_t N>
point stencil(const fl::vector<T>& items, const fl::shape<N>& shape, int axis) {
  const auto x = front_of(items, shape);
  const auto greatest = fl::stencil(fl::edge::clamp, -1, 0, 1) |
                        fl::map([](auto a, auto b, auto c) { return fl::max(fl::max(a, b), c); });
  const auto expected = [length = shape.extents[axis], stride = x.strides()[axis]](int64_t i) {
    const int64_t k = i / stride % length;
    return std::max({item_at<T>(k > 0 ? i - stride : i), item_at<T>(i), item_at<T>(k + 1 < length ? i + stride : i)});
  };
  return point_into<T, N>(
      name_of<T>(fmt::format("stencil along {}", axis), shape), 2 * x.size() * sizeof(T), shape,
      [=](auto& out) { out = x | fl::along(axis, greatest); }, expected);
}

/// `items` has room for the widest pitch beyond the `size` items that most points read.
template <class T>
std::vector<make_point> points_of(const fl::vector<T>& items, int64_t size) {
  std::vector<make_point> points;
  const auto add = [&](auto make, auto... arguments) {
    points.emplace_back([=, &items] { return make(items, arguments...); });
  };
  const auto odd = [size](int64_t others) { return size / others | 1; };

  const int64_t long_row = size / 4;
  for (const auto& [height, width, pitch] : {std::array<int64_t, 3>{3, long_row, long_row + 1},
                                             {size / 8000, 8000, 8192},
                                             {odd(1001), 1001, 1003},
                                             {size / 4, 3, 4}}) {
    add(pitched_read<T>, height, width, pitch);
    add(pitched_write<T>, height, width, pitch);
  }

  const int64_t side = int64_t{1} << (std::countr_zero(static_cast<std::uint64_t>(size)) / 2);
  const std::array<fl::shape<2>, 6> matrices{
      {{3, long_row}, {side, size / side}, {odd(37), 37}, {long_row, 3}, {37, odd(37)}, {side - 1, odd(side - 1)}}};
  for (const fl::shape<2>& shape : matrices) add(permutation<T, 2>, shape, std::array{1, 0});
  add(permutation<T, 3>, fl::shape{size / (256 * 256), 256, 256}, std::array{0, 2, 1});
  add(permutation<T, 3>, fl::shape{odd(301 * 75), 301, 75}, std::array{1, 0, 2});
  add(permutation<T, 3>, fl::shape{255, odd(255 * 257), 257}, std::array{2, 1, 0});
  add(permutation<T, 3>, fl::shape{size / (1920 * 3), 1920, 3}, std::array{2, 0, 1});
  add(permutation<T, 4>, fl::shape{size / (64 * 56 * 56), 64, 56, 56}, std::array{0, 2, 3, 1});
  add(permutation<T, 4>, fl::shape{size / (128 * 16 * 64), 128, 16, 64}, std::array{0, 2, 1, 3});
  add(permutation<T, 4>, fl::shape{odd(31 * 45 * 67), 31, 45, 67}, std::array{3, 1, 0, 2});

  const std::array<fl::shape<3>, 3> fields{
      {{size / (256 * 256), 256, 256}, {odd(1001 * 5), 1001, 5}, {odd(3 * 1001), 3, 1001}}};
  for (const int axis : {0, 1}) {
    for (const fl::shape<2>& shape : matrices) add(reduction<fold::sum, T, 2>, shape, axis);
  }
  for (const fl::shape<3>& shape : fields) add(reduction<fold::sum, T, 3>, shape, 1);

  if constexpr (sizeof(T) == 4) {
    for (const auto make : {scan<T, 2>, stencil<T, 2>}) {
      for (const int axis : {0, 1}) {
        for (const fl::shape<2>& shape : matrices) add(make, shape, axis);
      }
    }
    for (const auto make : {scan<T, 3>, stencil<T, 3>}) {
      for (const fl::shape<3>& shape : fields) add(make, shape, 1);
    }
  }

  // A sum of narrow items has 8 bytes, so only a maximum has a narrow output.
  if constexpr (sizeof(T) < 4) {
    for (const int axis : {0, 1}) {
      for (const fl::shape<2>& shape : std::span(matrices).first(4)) add(reduction<fold::max, T, 2>, shape, axis);
    }
    add(reduction<fold::max, T, 3>, fields[1], 1);
  }
  return points;
}

/// Compiling and checking take far longer than timing, so the points of a batch do both at once, each in a thread.
void print_points(const std::vector<make_point>& points, double copy_ms_per_byte, std::vector<ratio>& ratios) {
  constexpr std::size_t batch_size = 12;
  for (std::size_t first = 0; first < points.size(); first += batch_size) {
    std::vector<std::future<point>> batch;
    for (std::size_t k = first; k < std::min(first + batch_size, points.size()); ++k) {
      batch.push_back(std::async(std::launch::async, [&make = points[k]] {
        point made = make();
        verify({made.name, 0, made.run, made.is_right});
        return made;
      }));
    }
    for (const std::future<point>& each : batch) each.wait();
    for (std::future<point>& each : batch) {
      const point checked = each.get();
      const double floor = static_cast<double>(checked.bytes) * copy_ms_per_byte;
      const double ms = medians_of({checked.run}, time_once)[0];
      fmt::print("{:<48} floor {:7.3f}  ours {:8.3f} ms  {:5.2f}x\n", checked.name, floor, ms, floor / ms);
      ratios.push_back({floor / ms, checked.name});
    }
  }
}

template <class T>
void sweep_type(int array_bytes, double copy_ms_per_byte, std::vector<ratio>& ratios) {
  const int size = array_bytes / static_cast<int>(sizeof(T));
  const fl::vector<T> items = random_items<T>(size + size / 4);
  print_points(points_of(items, size), copy_ms_per_byte, ratios);
}

}  // namespace

void print_shape_sweep(int array_bytes, double copy_ms_per_byte) {
  fmt::print("\nShapes\n");
  std::vector<ratio> ratios;
  sweep_type<std::uint8_t>(array_bytes, copy_ms_per_byte, ratios);
  sweep_type<std::uint16_t>(array_bytes, copy_ms_per_byte, ratios);
  sweep_type<float>(array_bytes, copy_ms_per_byte, ratios);
  sweep_type<double>(array_bytes, copy_ms_per_byte, ratios);

  std::ranges::sort(ratios, {}, &ratio::of_floor);
  const auto slow = std::ranges::count_if(ratios, [](const ratio& each) { return each.of_floor < 0.5; });
  fmt::print("{} points, {} under half the floor's speed. The worst five:\n", ratios.size(), slow);
  for (const ratio& each : std::span(ratios).first(5)) fmt::print("{:<48} {:5.2f}x\n", each.name, each.of_floor);
}
