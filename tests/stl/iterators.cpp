// What Thrust cannot check for us: the iterators that it lacks, fusion, and iterators inside functors.
#include <fuselage/stl.hpp>

#include "tests/suite/checks.hpp"

namespace stl = fl::stl;
using namespace stl::placeholders;

namespace {

template <class Action>
fl::counts spent_on(const Action& action) {
  action();
  const fl::counts before = fl::counters();
  action();
  const fl::counts after = fl::counters();
  return {.launches = after.launches - before.launches,
          .waits = after.waits - before.waits,
          .allocated_bytes = after.allocated_bytes - before.allocated_bytes};
}

}  // namespace

TEST_CASE_TEMPLATE("strided and multi-permutation iterators read and write", Vector, stl::host_vector<int>,
                   stl::device_vector<int>) {
  Vector v{5, 1, 3, 2, 4, 0};
  const auto evens = stl::make_strided_iterator<2>(v.begin());
  CHECK((evens + 3) - evens == 3);
  CHECK(evens < evens + 1);
  stl::sort(evens, evens + 3);
  CHECK(v == ints{3, 1, 4, 2, 5, 0});
  const auto down = stl::make_strided_iterator(v.begin() + 5, -2);
  CHECK(stl::reduce(down, down + 2) == 2);
  CHECK_THROWS_AS(stl::make_strided_iterator(v.begin(), 0), fl::error);

  const stl::counting_iterator<int> i(0);
  const auto nested = stl::make_zip_iterator(i + 3, stl::make_zip_iterator(i, i + 1));
  const auto taps = stl::make_multi_permutation_iterator(v.begin(), nested);
  Vector sums(2);
  stl::transform(taps, taps + 2, sums.begin(), [](auto t) {
    return 100 * stl::get<0>(t) + 10 * stl::get<0>(stl::get<1>(t)) + stl::get<1>(stl::get<1>(t));
  });
  CHECK(sums == ints{231, 514});
  stl::fill_n(taps, 1, stl::make_tuple(7, stl::make_tuple(8, 9)));
  CHECK(v == ints{8, 9, 4, 7, 5, 0});
}

TEST_CASE_TEMPLATE("a transform_input_output_iterator can be changed in place", Vector, stl::host_vector<int>,
                   stl::device_vector<int>) {
  Vector v{10, 20};
  const auto tens = stl::make_transform_input_output_iterator(v.begin(), _1 / 10, _1 * 10);
  stl::for_each_n(tens, 2, [](auto&& x) { x += 1; });
  tens[0] = tens[1] + 4;
  CHECK(v == ints{70, 30});
  stl::sort(tens, tens + 2);
  CHECK(v == ints{30, 70});
}

// Thrust 3.0.1 gets both of these wrong on the CPU.
TEST_CASE_TEMPLATE("negative keys sort, and zips reverse", Vector, stl::host_vector<int>, stl::device_vector<int>) {
  Vector keys{3, -1, 2, -5};
  Vector values{1, 2, 3, 4};
  stl::sort_by_key(keys.begin(), keys.end(), values.begin());
  const auto pairs = stl::make_zip_iterator(keys.begin(), values.begin());
  stl::reverse(pairs, pairs + 4);
  CHECK(keys == ints{3, 2, -1, -5});
  CHECK(values == ints{1, 3, 2, 4});
}

TEST_CASE("nested iterators dissolve into one kernel, with no temporary") {
  const stl::device_vector<int> v{1, 2, 3, 4};
  const stl::device_vector<int> map{3, 3, 0};
  stl::device_vector<int> out(3);
  stl::device_vector<float> halves(3);
  const auto in = stl::make_transform_iterator(
      stl::make_zip_iterator(stl::make_permutation_iterator(v.rbegin(), map.begin()), stl::make_counting_iterator(10)),
      [](auto both) { return stl::make_tuple(stl::get<0>(both), stl::get<1>(both), 0); });
  const auto to = stl::make_zip_iterator(out.begin(), stl::make_transform_output_iterator(halves.begin(), _1 / 2.0F),
                                         stl::make_discard_iterator());
  const fl::counts spent = spent_on([&] { stl::copy(in, in + 3, to); });
  CHECK(spent.launches == 1);
  CHECK(spent.allocated_bytes == 0);
  CHECK(out == ints{1, 1, 4});
  CHECK(halves == floats{5, 5.5, 6});
  CHECK(in[2] == stl::make_tuple(4, 12, 0));
}

TEST_CASE("a compaction's output may lie right before its input") {
  stl::device_vector<int> v{0, 0, 1, 2, 3, 4};
  const fl::counts spent = spent_on([&] { stl::copy_if(v.begin() + 2, v.end(), v.begin(), _1 > 2); });
  CHECK(spent.launches == 1);
  CHECK(v == ints{3, 4, 1, 2, 3, 4});
}

TEST_CASE("a compaction over its own input is right") {
  stl::device_vector<int> v(300'000);
  stl::sequence(v.begin(), v.end());
  const auto end = stl::copy_if(v.begin(), v.end(), v.begin(), _1 % 3 == 0);
  CHECK(end - v.begin() == 100'000);
  CHECK(stl::equal(v.begin(), end, stl::make_transform_iterator(stl::make_counting_iterator(0), _1 * 3)));
}

TEST_CASE("an expression's iterators fuse it in") {
  const fl::vector<int> x{3, -1, 4, -1, 5};
  const auto sums = x | fl::scan(fl::plus);
  CHECK(spent_on([&] { CHECK(stl::reduce(sums.begin(), sums.end()) == 26); }).launches == 1);
  CHECK(*stl::min_element(sums.begin() + 2, sums.end()) == 5);
  CHECK(stl::lower_bound(sums.begin() + 3, sums.end(), 6) - sums.begin() == 4);

  const auto positive = x | fl::filter(_1 > 0);
  CHECK(stl::host_vector<int>(positive.begin(), positive.end()) == ints{3, 4, 5});
  CHECK(ints(positive.begin(), positive.end()) == ints{3, 4, 5});
  CHECK_THROWS_AS(*sums.end(), fl::out_of_range);
}

TEST_CASE("inside a functor, pointers see each other's writes in program order") {
  stl::device_vector<int> v(6, 1);
  const auto body = [p = v.begin(), q = v.begin() + 1, end = v.end()](auto i) {
    const auto before = q[i];
    p[i + 1] = before + 10;
    const auto at = q + i;
    *(at - 1) = *at * (end - i)[-1];
  };
  stl::for_each_n(stl::counting_iterator<int>(0), 1, body);
  CHECK(v == ints{11, 11, 1, 1, 1, 1});

  stl::device_vector<int> total(1, 100);
  stl::for_each(v.cbegin(), v.cend(), [t = total.data()](auto x) { fl::atomic_add(t[x * 0], x); });
  CHECK(total[0] == 126);
  stl::transform(v.begin(), v.end(), v.begin(), [t = total.data()](auto x) { return fl::max(*t - x, t[0] - 5); });
  CHECK(v == ints{121, 121, 125, 125, 125, 125});
  stl::for_each_n(v.begin(), 1, [t = total.data()](auto x) { *t = x; });
  CHECK(total[0] == 121);
}

TEST_CASE("a counting range may pass 2^32, and its functor may read memory") {
  const stl::counting_iterator<std::int64_t> first(5'000'000'000);
  CHECK(*stl::lower_bound(stl::counting_iterator<std::int64_t>(0), first + 9, 5'000'000'003) == 5'000'000'003);
  CHECK(stl::counting_iterator<unsigned>(1) - stl::counting_iterator<unsigned>(3) == -2);

  const stl::device_vector<float> v{4, 9};
  const auto roots =
      stl::make_transform_iterator(stl::make_counting_iterator(0), [p = v.data()](auto i) { return fl::sqrt(p[i]); });
  CHECK(stl::reduce(roots, roots + 2) == 5);
  CHECK(roots[1] == 3);
}

TEST_CASE("partition_copy is one kernel where each output has room for all, and right where it has not") {
  const stl::device_vector<int> x{1, 2, 3, 4, 6};
  const auto is_even = [](auto v) { return v % 2 == 0; };
  stl::device_vector<int> even(5, -1);
  stl::device_vector<int> odd(5, -1);
  const auto split = [&](auto yes, auto no) { stl::partition_copy(x.begin(), x.end(), yes, no, is_even); };
  const auto before = fl::counters().launches;
  split(even.begin(), odd.begin());
  CHECK(fl::counters().launches == before + 1);
  CHECK(even == std::vector<int>{2, 4, 6, -1, -1});
  CHECK(odd == std::vector<int>{1, 3, -1, -1, -1});

  for (const std::size_t size : {5, 9}) {
    stl::device_vector<int> both(size);
    split(both.begin() + 2, both.begin());
    std::vector<int> wanted{1, 3, 2, 4, 6};
    wanted.resize(size);
    CHECK(both == wanted);
  }
}
