// The rest of Thrust's types, as g++ builds them.
#include <doctest/doctest.h>

#include <fuselage/stl.hpp>
#include <random>

namespace {

namespace stl = fuselage::stl;

template <class T>
struct counting_allocator : stl::device_allocator<T> {
  using pointer = typename stl::device_allocator<T>::pointer;
  static inline std::size_t held = 0;

  pointer allocate(std::size_t count) {
    held += count;
    return stl::device_allocator<T>::allocate(count);
  }
  void deallocate(pointer first, std::size_t count) {
    held -= count;
    stl::device_allocator<T>::deallocate(first, count);
  }
};

struct counting_resource : stl::mr::memory_resource<> {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    ++calls;
    return heap.do_allocate(bytes, alignment);
  }
  void do_deallocate(void* first, std::size_t bytes, std::size_t alignment) override {
    heap.do_deallocate(first, bytes, alignment);
  }

  stl::mr::new_delete_resource heap;
  int calls = 0;
};

/// Gives each item of its base twice.
template <class It>
class stuttering : public stl::iterator_adaptor<stuttering<It>, It> {
 public:
  explicit stuttering(It first) : stl::iterator_adaptor<stuttering<It>, It>(first), first_(first) {}

 private:
  friend stl::iterator_core_access;
  auto dereference() const -> typename stuttering::reference { return *(first_ + (this->base() - first_) / 2); }

  It first_;
};

template <class Engine>
auto ten_thousandth() {
  Engine engine;
  engine.discard(9999);
  return engine();
}

}  // namespace

TEST_CASE("a device_vector takes its memory from its allocator") {
  {
    stl::device_vector<int, counting_allocator<int>> x(100, 2);
    CHECK(counting_allocator<int>::held == 100);
    CHECK(stl::reduce(x.begin(), x.end()) == 200);
  }
  CHECK(counting_allocator<int>::held == 0);
}

TEST_CASE("a pool reuses what is given back") {
  counting_resource upstream;
  stl::mr::unsynchronized_pool_resource<counting_resource> pool(&upstream);
  for (const std::size_t bytes : {24UL, 5'000'000UL}) {
    void* const first = pool.allocate(bytes);
    const int calls = upstream.calls;
    pool.deallocate(first, bytes);
    CHECK(pool.allocate(bytes) == first);
    CHECK(upstream.calls == calls);
  }
}

TEST_CASE("the host and the algorithms share a universal_vector") {
  stl::universal_vector<int> x{3, 1, 2};
  stl::sort(x.begin(), x.end());
  const int* const items = stl::raw_pointer_cast(x.data());
  CHECK(std::vector<int>(items, items + 3) == std::vector<int>{1, 2, 3});
}

TEST_CASE("an iterator_adaptor over a device range") {
  stl::device_vector<int> x{5, 7, 0, 0};
  const stuttering first(x.begin());
  stl::device_vector<int> twice(4);
  stl::copy(first, first + 4, twice.begin());
  CHECK(twice == std::vector<int>{5, 5, 7, 7});
}

TEST_CASE("the random engines give the values that the C++ standard and Thrust document") {
  CHECK(ten_thousandth<stl::minstd_rand0>() == ten_thousandth<std::minstd_rand0>());
  CHECK(ten_thousandth<stl::ranlux24>() == ten_thousandth<std::ranlux24>());
  CHECK(ten_thousandth<stl::ranlux48>() == 88229545517833U);  // Thrust seeds it in its own way.
  CHECK(ten_thousandth<stl::taus88>() == 3535848941U);
}

TEST_CASE("the complex functions agree with the standard library's") {
  const stl::complex<double> ours(0.5, -1.25);
  const std::complex<double> theirs(0.5, -1.25);
  const auto is_near = [](const auto& a, const auto& b) {
    return std::hypot(a.real() - b.real(), a.imag() - b.imag()) < 1e-14;
  };
  CHECK(is_near(stl::exp(ours), std::exp(theirs)));
  CHECK(is_near(stl::sqrt(ours), std::sqrt(theirs)));
  CHECK(is_near(stl::tanh(ours), std::tanh(theirs)));
  CHECK(is_near(stl::acos(ours), std::acos(theirs)));
  CHECK(is_near(stl::pow(ours, ours), std::pow(theirs, theirs)));
}

TEST_CASE("a system_error keeps its code") {
  const stl::system_error failure(22, stl::generic_category(), "bad stride");
  CHECK(failure.code().value() == 22);
  CHECK(std::string(failure.what()).starts_with("bad stride"));
}
