// Strided loads and stores, transposes, pipelines along an axis, and wide rows, against plain loops.
// A pipeline is compiled once for each class of shapes, so each is tried on many shapes.
#include "host_arrays.hpp"
#include "random_graph/pipeline.hpp"

namespace arrays {
namespace {

/// Tiny extents, odd ones, multiples of 4 and 16, and those just past the side of a tile.
const std::vector<triple> strided_matrices{
    {1, 1, 1},   {1, 1, 132},   {1, 129, 1},  {1, 2, 2},    {1, 3, 3},     {1, 2, 4},     {1, 7, 9},     {1, 16, 16},
    {1, 33, 31}, {1, 64, 64},   {1, 65, 121}, {1, 36, 124}, {1, 121, 128}, {1, 129, 129}, {1, 132, 260}, {1, 257, 3},
    {1, 3, 257}, {1, 144, 272}, {1, 1025, 7}, {1, 5, 1025}, {1, 1028, 20}, {1, 20, 1028}, {1, 1040, 48}};

/// These need fewer kernels: the extents are all odd, or all multiples of 16.
const std::vector<triple> odd_matrices{{1, 3, 3},   {1, 7, 9},    {1, 65, 121}, {1, 129, 129},
                                       {1, 3, 257}, {1, 1025, 7}, {1, 5, 1025}};
const std::vector<triple> even_matrices{{1, 16, 16}, {1, 48, 128}, {1, 144, 272}, {1, 16, 1040}, {1, 1040, 32}};

/// Columns of 1 to 70,000 items, with 1 to 300 of them side by side.
const std::vector<triple> column_shapes{{1, 1, 1},     {1, 1, 300},   {1, 2, 3},      {1, 3, 257},   {1, 31, 33},
                                        {1, 121, 129}, {1, 129, 2},   {1, 257, 300},  {1, 1025, 31}, {1, 1024, 64},
                                        {1, 4097, 20}, {1, 16385, 5}, {1, 70'000, 1}, {1, 70'000, 3}};

/// These need fewer kernels: there is an odd number of columns, and more than one.
const std::vector<triple> odd_column_shapes{{1, 2, 3}, {1, 31, 299}, {1, 257, 129}, {1, 1025, 33}, {1, 70'000, 3}};

constexpr std::array<std::int64_t, 3> wide_rows{20'001, 50'257, 131'072};

template <class T, std::size_t N>
twin_array<T, N> plus_one(twin_array<T, N> x) {
  const auto next = [](auto v) { return fl::cast<T>(v + 1U); };
  for (T& item : x.host.items) item = next(item);
  return {x.lazy | fl::map(next), std::move(x.host)};
}

template <class T>
void check_copies(const std::vector<triple>& shapes, const layout_rule& from, const layout_rule& to) {
  for (const triple& extents : shapes) {
    INFO(to_text(extents), ", from ", std::string(from.name), " to ", std::string(to.name));
    strided_array<T, 2> input(extents, from);
    strided_array<T, 2>(extents, to, 2).check_store(plus_one(input.twin()));
  }
}

template <class T>
void check_transposes(const std::vector<triple>& shapes, const layout_rule& rule) {
  for (const triple& extents : shapes) {
    INFO(to_text(extents), ", ", std::string(rule.name));
    strided_array<T, 2> input(extents, rule);
    const twin_array<T, 2> x = input.twin();
    const twin_array<T, 2> turned{x.lazy | fl::transpose(), permuted(x.host, {0, 2, 1})};
    strided_array<T, 2>(turned.host.extents, rule, 2).check_store(turned);
  }
}

void check_permutations(const std::vector<triple>& shapes, const std::array<int, 3>& order) {
  for (const triple& extents : shapes) {
    INFO(to_text(extents), ", to axes ", order[0], order[1], order[2]);
    strided_array<unsigned, 3> input(extents, dense);
    const twin_array<unsigned, 3> x = input.twin();
    check_values<unsigned, 3>({x.lazy | fl::permute(order[0], order[1], order[2]), permuted(x.host, order)});
  }
}

/// Checks pipelines along one axis, of an array of each shape. `axis` counts among three, as in a `triple`.
template <class T, std::size_t N>
struct lines {
  std::vector<triple> shapes;
  int axis = 1;
  layout_rule rule = dense;

  using line = std::vector<T>;
  using in_order = random_graph::composition<T>;

  /// `on_host` takes a line, and returns the vector that `pipeline` should make of it.
  template <class Pipeline, class F>
  void check(const char* name, const Pipeline& pipeline, const F& on_host) const {
    using result = typename std::invoke_result_t<F, line>::value_type;
    for (const triple& extents : shapes) {
      INFO(std::string(name), " along axis ", axis, " of ", to_text(extents), ", ", std::string(rule.name));
      strided_array<T, N> input(extents, rule);
      const twin_array<T, N> x = input.twin();
      const auto got = (x.lazy | fl::along(axis - 3, pipeline)).to_host();
      const std::int64_t length = std::ssize(on_host(line(extents[axis])));
      CHECK(first_difference(got, along_on_host<result>(x.host, axis, length, on_host).items) == -1);
    }
  }

  void check_sum() const {
    check("sum", fl::sum(),
          [](const line& x) { return std::vector{std::accumulate(x.begin(), x.end(), std::uint64_t{0})}; });
  }

  /// Only the low 14 bits count, so that a long line's greatest occurs a few times, far apart. The first must win.
  void check_argmax() const {
    const auto low_bits = [](auto v) { return v & 16383U; };
    check("argmax", fl::map(low_bits) | fl::argmax(), [&](const line& x) {
      const auto is_less = [&](T a, T b) { return low_bits(a) < low_bits(b); };
      return longs{std::max_element(x.begin(), x.end(), is_less) - x.begin()};
    });
  }

  void check_ordered_reduction() const {
    check("reduce", fl::reduce(T{3}, in_order{}),
          [](const line& x) { return line{std::accumulate(x.begin(), x.end(), T{3}, in_order{})}; });
  }

  void check_scan() const { check("scan", fl::scan(in_order{}), scanned<in_order>); }

  /// The start is not the operator's identity, so it must count once, however the line is split.
  void check_exclusive_scan() const {
    check("exclusive_scan", fl::exclusive_scan(T{3}, in_order{}), [](line x) {
      x.insert(x.begin(), 3);
      x.pop_back();
      return scanned<in_order>(std::move(x));
    });
  }

  void check_two_scans() const {
    using add = random_graph::add<T>;
    check("two scans", fl::scan(add{}) | fl::scan(in_order{}),
          [](const line& x) { return scanned<in_order>(scanned<add>(x)); });
  }

  void check_above_least() const {
    const auto above_least = [](auto column) { return fl::cast<T>(column - (column | fl::min())); };
    check("column - min(column)", above_least, [](line x) {
      const T least = *std::min_element(x.begin(), x.end());
      for (T& item : x) item -= least;
      return x;
    });
  }

  void check_sort() const {
    check("sort", fl::sort(), [](line x) {
      std::sort(x.begin(), x.end());
      return x;
    });
  }

  void check_folds_and_scans() const {
    check_sum();
    check_argmax();
    check_ordered_reduction();
    check_scan();
    check_exclusive_scan();
    check_two_scans();
    check_above_least();
  }

  template <class Op>
  static line scanned(line x) {
    std::partial_sum(x.begin(), x.end(), x.begin(), Op{});
    return x;
  }
};

using matrix_lines = lines<unsigned, 2>;

/// The greatest relative error. A NaN, or another length, counts as infinite.
double worst_error(const floats& got, const std::vector<double>& exact) {
  double worst = got.size() == exact.size() ? 0 : infinity;
  for (std::size_t i = 0; i < std::min(got.size(), exact.size()); ++i)
    worst = std::max<double>(worst, std::isnan(got[i]) ? infinity : std::abs(got[i] / exact[i] - 1));
  return worst;
}

/// A column's items are all equal, so their rounding errors do not cancel. A plain loop is off by 10^-4 or more.
void check_column_accuracy(std::int64_t rows, std::int64_t columns) {
  INFO(rows, " x ", columns);
  floats items(rows * columns);
  std::vector<double> running(items.size());
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    items[i] = 0.1F + static_cast<float>(i % columns) / 3;
    running[i] = items[i] + (i < columns ? 0 : running[i - columns]);
  }
  const fl::tensor<float, 2> m(fl::shape{rows, columns}, items);
  CHECK(worst_error((m | fl::along(0, fl::sum())).to_host(), {running.end() - columns, running.end()}) < 1e-5);
  CHECK(worst_error((m | fl::along(0, fl::scan(fl::plus))).to_host(), running) < 1e-5);
}

/// Each row has one peak, at its start, its end or between, and overflows unless its own maximum is taken off.
void check_softmax(std::int64_t rows, std::int64_t width) {
  INFO(rows, " x ", width);
  host_array<float> scores{{1, rows, width}, noise<float>(rows * width)};
  for (std::int64_t row = 0; row < rows; ++row) {
    float* own = &scores.items[row * width];
    for (std::int64_t k = 0; k < width; ++k) own[k] = 4 * own[k] + (row % 2 == 0 ? 200.0F : -200.0F);
    own[(width - 1) * row / std::max<std::int64_t>(rows - 1, 1)] += 10;
  }
  const host_array<double> exact = along_on_host<double>(scores, 2, width, [](const floats& row) {
    const double most = *std::max_element(row.begin(), row.end());
    std::vector<double> shares;
    double total = 0;
    for (const float score : row) total += shares.emplace_back(std::exp(score - most));
    for (double& share : shares) share /= total;
    return shares;
  });
  const auto softmax = fl::along(1, [](auto row) {
    const auto e = fl::exp(row - (row | fl::max()));
    return e / (e | fl::sum());
  });
  CHECK(worst_error((fl::tensor<float, 2>(fl::shape{rows, width}, scores.items) | softmax).to_host(), exact.items) <
        1e-5);
}

}  // namespace

TEST_CASE("pitched rows are read and written, aligned or not, and their padding is left alone") {
  check_copies<unsigned>(strided_matrices, pitched, pitched);
  check_copies<unsigned>(strided_matrices, pitched_unaligned, pitched);
  check_copies<unsigned>(strided_matrices, pitched, odd_pitch);
  check_copies<std::uint8_t>(even_matrices, pitched, pitched);
  check_copies<std::uint8_t>(even_matrices, pitched, pitched_unaligned);
}

TEST_CASE("strides may be negative, zero or column-major") {
  check_copies<unsigned>(even_matrices, upside_down, mirrored);
  check_copies<unsigned>(even_matrices, mirrored, upside_down);
  check_copies<unsigned>(even_matrices, one_row, every_other);
  check_copies<unsigned>(even_matrices, one_column, pitched);
  check_copies<unsigned>(odd_matrices, pitched, column_major);
}

TEST_CASE("a transpose takes any shape") {
  check_transposes<unsigned>(strided_matrices, dense);
  check_transposes<std::uint16_t>(even_matrices, dense);
  check_transposes<std::uint16_t>(even_matrices, unaligned);
  check_transposes<std::uint64_t>(odd_matrices, pitched);
  check_permutations({{3, 5, 7}, {3, 65, 33}, {35, 3, 129}}, {2, 1, 0});
}

TEST_CASE("columns of any length are reduced") {
  matrix_lines{column_shapes}.check_sum();
  matrix_lines{odd_column_shapes}.check_argmax();
  matrix_lines{odd_column_shapes}.check_ordered_reduction();
}

TEST_CASE("columns of any length are scanned") {
  matrix_lines{column_shapes}.check_scan();
  matrix_lines{odd_column_shapes}.check_exclusive_scan();
  matrix_lines{odd_column_shapes}.check_two_scans();
}

TEST_CASE("a column's minimum is taken off it") { matrix_lines{odd_column_shapes}.check_above_least(); }

TEST_CASE("columns are sorted") { matrix_lines{{{1, 31, 299}, {1, 257, 33}}}.check_sort(); }

TEST_CASE("long columns of floats are summed and scanned to within 10^-5") { check_column_accuracy(70'000, 5); }

TEST_CASE("softmax runs on wide rows") {
  for (const std::int64_t width : wide_rows) check_softmax(3, width);
}

TEST_CASE("a scan runs on wide rows") {
  for (const std::int64_t width : wide_rows) matrix_lines{{{1, 3, width}}, 2}.check_scan();
}

TEST_CASE_TEMPLATE("items of any size are copied between layouts, and transposed" * doctest::test_suite("large"), T,
                   std::uint8_t, std::uint16_t, unsigned, std::uint64_t) {
  for (const layout_rule& rule :
       {unaligned, pitched, pitched_unaligned, odd_pitch, column_major, upside_down, mirrored}) {
    check_copies<T>(strided_matrices, rule, dense);
    check_copies<T>(strided_matrices, dense, rule);
  }
  for (const layout_rule& rule : {every_other, one_row, one_column}) check_copies<T>(strided_matrices, rule, pitched);
  for (const layout_rule& rule : {dense, unaligned, pitched, upside_down}) check_transposes<T>(strided_matrices, rule);
}

TEST_CASE("three axes are permuted in every way" * doctest::test_suite("large")) {
  std::array order{0, 1, 2};
  while (std::next_permutation(order.begin(), order.end()))
    check_permutations({{3, 5, 7}, {33, 1, 65}, {2, 129, 121}, {257, 33, 3}, {16, 48, 80}, {36, 20, 132}}, order);
}

TEST_CASE("a transpose that is stored over its input reads the old items" * doctest::test_suite("large")) {
  for (const std::int64_t side : {2, 33, 128, 260, 1025}) {
    CAPTURE(side);
    strided_array<unsigned, 2> both({1, side, side}, pitched);
    const twin_array<unsigned, 2> x = both.twin();
    both.check_store({x.lazy | fl::transpose(), permuted(x.host, {0, 2, 1})});
  }
}

TEST_CASE("every pipeline runs along columns of any shape" * doctest::test_suite("large")) {
  matrix_lines{column_shapes}.check_folds_and_scans();
  matrix_lines{column_shapes}.check_sort();
  matrix_lines{{{1, 70'000, 300}}}.check_sum();
  matrix_lines{{{1, 11'300'003, 3}}}.check_sum();  // A GPU takes several such rows as one.
  matrix_lines{{{1, 20'001, 300}}}.check_scan();
  check_column_accuracy(2'000'003, 3);
  check_column_accuracy(20'000, 300);
}

TEST_CASE("columns are folded in any layout" * doctest::test_suite("large")) {
  for (const layout_rule& rule : {pitched_unaligned, column_major, upside_down, mirrored, one_row}) {
    const matrix_lines columns{{{1, 129, 132}, {1, 20'001, 12}}, 1, rule};
    columns.check_ordered_reduction();
    columns.check_scan();
  }
}

TEST_CASE_TEMPLATE("items of any size are folded along the outer axes of three" * doctest::test_suite("large"), T,
                   std::uint8_t, std::uint16_t, std::uint64_t) {
  for (const lines<T, 3>& each :
       {lines<T, 3>{{{33, 5, 7}, {20'001, 2, 8}}, 0}, lines<T, 3>{{{5, 33, 7}, {3, 257, 48}, {3, 20'001, 5}}, 1}}) {
    each.check_sum();
    each.check_exclusive_scan();
  }
}

TEST_CASE("every pipeline runs on wide rows" * doctest::test_suite("large")) {
  matrix_lines{{{1, 2, 16'385}, {1, 1, 32'769}, {1, 5, 50'257}, {1, 3, 65'540}, {1, 2, 131'072}, {1, 2, 131'073}}, 2}
      .check_folds_and_scans();
  for (const layout_rule& rule : {unaligned, pitched}) matrix_lines{{{1, 3, 40'000}}, 2, rule}.check_above_least();
  for (const std::int64_t width : {16'385, 32'768, 65'537, 131'071}) check_softmax(2, width);
  check_softmax(300, 20'001);
}

}  // namespace arrays
