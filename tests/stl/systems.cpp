// Host ranges, and policies.
#include <cstdlib>
#include <fuselage/stl.hpp>
#include <list>
#include <memory>
#include <sstream>

#include "tests/suite/checks.hpp"

namespace stl = fl::stl;
using namespace stl::placeholders;

namespace users {

template <template <class> class Base>
struct looping : Base<looping<Base>> {
  int calls = 0;
};

template <template <class> class Base, class It, class F>
It for_each(looping<Base>& policy, It first, It last, F f) {
  ++policy.calls;
  if constexpr (std::is_base_of_v<stl::host_execution_policy<looping<Base>>, looping<Base>>) {
    for (; first != last; ++first) f(*first);
    return last;
  } else {
    return stl::for_each(stl::device, first, last, f);
  }
}

struct sorting : stl::device_execution_policy<sorting> {};

template <class It>
void sort(const sorting&, It first, It last) {
  stl::sort(stl::device, first, last, stl::greater<>());
}

}  // namespace users

namespace {

template <class Vector, class Policy>
void check_loops_are_seen(Policy policy) {
  Vector a(4);
  Vector b(4);
  stl::fill(policy, b.begin(), b.end(), 2);
  stl::sequence(policy, a.begin(), a.end(), 1);
  stl::transform(policy, a.begin(), a.end(), b.begin(), b.begin(), _1 * _2);
  stl::transform_if(policy, a.begin(), a.end(), a.begin(), -_1, _1 > 2);
  CHECK(stl::swap_ranges(policy, a.begin(), a.begin() + 1, b.begin()) == b.begin() + 1);
  CHECK(a == ints{2, 2, -3, -4});
  stl::tabulate(policy, a.begin() + 2, a.end(), _1 + 5);
  stl::generate(policy, a.begin(), a.begin() + 1, [] { return 9; });
  CHECK(a == ints{9, 2, 5, 6});
  CHECK(b == ints{1, 4, 6, 8});
  CHECK(policy.calls == 7);
  CHECK(stl::reduce(policy, a.begin(), a.end()) == 22);
  stl::reverse(policy, a.begin(), a.end());
  CHECK(policy.calls == 7);
}

}  // namespace

TEST_CASE("a policy's for_each sees the algorithms that are loops, and no others") {
  check_loops_are_seen<stl::device_vector<int>>(users::looping<stl::device_execution_policy>());
  check_loops_are_seen<stl::host_vector<int>>(users::looping<stl::host_execution_policy>());
}

TEST_CASE("a policy intercepts only the overloads that it has") {
  stl::device_vector<int> v{2, 3, 1};
  stl::sort(users::sorting(), v.begin(), v.end());
  CHECK(v == ints{3, 2, 1});
  stl::sort(users::sorting(), v.begin(), v.end(), stl::less<int>());
  stl::transform(users::sorting(), v.begin(), v.end(), v.begin(), -_1);
  CHECK(v == ints{-1, -2, -3});
}

TEST_CASE("host ranges take any callable and any iterator, and run no kernel") {
  const std::int64_t launches = fl::counters().launches;
  stl::host_vector<int> h(3);
  std::srand(1);
  stl::generate(h.begin(), h.end(), rand);
  std::srand(1);
  CHECK(h[0] == rand());
  stl::generate(h.begin(), h.end(), [next = std::make_unique<int>(0)] { return ++*next; });
  CHECK(h == ints{1, 2, 3});

  std::list<std::string> words;
  stl::transform(h.begin(), h.end(), std::back_inserter(words), [](int x) { return std::string(x, 'a'); });
  CHECK(stl::reduce(words.begin(), words.end(), std::string("b")) == "baaaaaa");
  CHECK(stl::transform_reduce(words.begin(), words.end(), &std::string::size, 0, stl::plus<int>()) == 6);
  CHECK(stl::partition(words.begin(), words.end(), [](const std::string& w) { return w.size() != 2; }) ==
        std::prev(words.end()));
  stl::reverse(words.begin(), words.end());
  CHECK(words == std::list<std::string>{"aa", "aaa", "a"});
  CHECK(stl::remove(words.begin(), words.end(), "aaa") == std::prev(words.end()));
  CHECK(words.front() == "aa");

  std::istringstream in("1 1 2 5 5");
  std::ostringstream out;
  ints counts;
  stl::reduce_by_key(std::istream_iterator<int>(in), std::istream_iterator<int>(), stl::make_constant_iterator(1),
                     std::ostream_iterator<int>(out), std::back_inserter(counts));
  CHECK(out.str() == "125");
  CHECK(counts == ints{2, 1, 2});
  stl::fill_n(std::back_inserter(counts), 2, 0);
  stl::copy_n(stl::counting_iterator<int>(7), 1, std::back_inserter(counts));
  CHECK(counts == ints{2, 1, 2, 0, 0, 7});

  int keys[] = {2, 1};
  std::string names[] = {"two", "one"};
  stl::sort_by_key(keys, keys + 2, names);
  CHECK(names[0] == "one");
  CHECK(stl::count_if(stl::seq, stl::counting_iterator<int>(0), stl::counting_iterator<int>(5),
                      [](int x) { return x > 2; }) == 2);

  std::vector<std::unique_ptr<int>> owned(2);
  owned[1] = std::make_unique<int>(4);
  stl::remove_if(owned.begin(), owned.end(), [](const auto& p) { return !p; });
  CHECK(*owned[0] == 4);
  CHECK(fl::counters().launches == launches);
}

TEST_CASE("a host policy reaches a device range item by item") {
  stl::device_vector<int> v{3, 1, 2};
  stl::sort(stl::seq, v.begin(), v.end(), [](int a, int b) { return a < b; });
  stl::reverse(stl::host, v.begin(), v.end());
  CHECK(v == ints{3, 2, 1});
}

TEST_CASE("algorithms wait, unless the policy says not to") {
  stl::device_vector<int> v(100);
  const auto waits_of = [&](const auto& policy) {
    const std::int64_t before = fl::counters().waits;
    stl::sequence(policy, v.begin(), v.end());
    stl::inclusive_scan(policy, v.begin(), v.end(), v.begin());
    stl::copy_n(policy, v.begin() + 99, 1, v.begin());
    return fl::counters().waits - before;
  };
  CHECK(waits_of(stl::device) == 3);
  CHECK(waits_of(stl::cuda::par.on(fl::stream())) == 3);
  CHECK(waits_of(stl::cuda::par_nosync) == 0);
  CHECK(waits_of(stl::cuda::par_nosync.on(nullptr)) == 0);
  CHECK(v[0] == 4950);
}

TEST_CASE("an algorithm throws its own errors, and leaves those of other evaluations") {
  const fl::vector<int> x{7};
  forget_errors();
  const fl::vector<int> failed = x | fl::gather(x);
  stl::device_vector<int> v(1);
  stl::fill(v.begin(), v.end(), 2);
  CHECK(stl::host_vector<int>(v) == ints{2});
  CHECK_THROWS_AS(fl::wait(), fl::out_of_range);

  const auto from_failed = failed + 1;
  CHECK_THROWS_AS(stl::copy(from_failed.begin(), from_failed.end(), v.begin()), fl::out_of_range);
  CHECK_THROWS_AS(stl::tabulate(v.begin(), v.end(), [s = fl::span(x)](auto i) { return s[i + 1]; }), fl::out_of_range);
  forget_errors();
}

TEST_CASE("a raw pointer under a device policy runs where it points") {
  ints host{1, 2, 3};
  const std::int64_t launches = fl::counters().launches;
  CHECK(stl::reduce(stl::device, host.data(), host.data() + 3) == 6);
  CHECK(fl::counters().launches == launches + 1);
}
