// Where an algorithm runs. With no policy, its iterators decide.
#pragma once

#include <fuselage/allocator.hpp>
#include <fuselage/detail/toolchain.hpp>
#include <fuselage/span.hpp>
#include <fuselage/stream.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace fuselage::stl {

struct use_default {};

/// Derive a policy from one of these, and overload any algorithm for it in its own namespace.
template <class Derived>
struct execution_policy {};
template <class Derived>
struct host_execution_policy : execution_policy<Derived> {};
template <class Derived>
struct device_execution_policy : execution_policy<Derived> {};

struct any_system_tag {};
struct host_system_tag : host_execution_policy<host_system_tag> {};
struct device_system_tag : device_execution_policy<device_system_tag> {};

namespace detail {

/// Gives the calling thread's temporaries from an allocator in Thrust's style, or from a pointer to a memory resource.
/// That need not know of streams, so it gets nothing back until the algorithm has ended.
template <class Source>
class lender final : public fuselage::allocator {
 public:
  explicit lender(Source source) : source_(std::forward<Source>(source)) {}
  lender(const lender&) = delete;
  lender& operator=(const lender&) = delete;
  ~lender() override {
    for (const auto& [memory, count] : taken_) giver().deallocate(memory, count);
  }

  void* allocate(std::size_t bytes, const stream&) override {
    constexpr std::uintptr_t alignment = 64;
    const std::size_t count = (bytes + alignment) / item_bytes() + 1;
    taken_.reserve(taken_.size() + 1);
    auto* first = static_cast<char*>(
        static_cast<void*>(fuselage::detail::raw_pointer(taken_.emplace_back(giver().allocate(count), count).first)));
    return first + -reinterpret_cast<std::uintptr_t>(first) % alignment;
  }
  void deallocate(void*, std::size_t, const stream&) noexcept override {}

 private:
  using giver_type = std::remove_pointer_t<std::remove_reference_t<Source>>;

  static constexpr std::size_t item_bytes() {
    if constexpr (requires { typename giver_type::value_type; }) return sizeof(typename giver_type::value_type);
    return 1;
  }
  giver_type& giver() {
    if constexpr (std::is_pointer_v<std::remove_reference_t<Source>>) return *source_;
    if constexpr (!std::is_pointer_v<std::remove_reference_t<Source>>) return source_;
  }

  Source source_;
  std::vector<std::pair<decltype(std::declval<giver_type&>().allocate(1)), std::size_t>> taken_;
};

template <class Source>
struct allocating_policy : device_execution_policy<allocating_policy<Source>> {
  allocating_policy on(CUstream_st* given) const { return {{}, source, waits, given}; }
  allocating_policy on(const stream& given) const { return on(given.handle()); }
  std::shared_ptr<fuselage::allocator> temporaries() const { return std::make_shared<lender<Source>>(source); }

  Source source;
  bool waits;
  CUstream_st* queue;
};

struct host_policy : host_execution_policy<host_policy> {};

struct device_policy : device_execution_policy<device_policy> {
  constexpr device_policy on(CUstream_st* given) const { return {{}, waits, given}; }
  device_policy on(const stream& given) const { return on(given.handle()); }

  /// A named allocator is used in place, and any other is copied.
  template <class Source>
  allocating_policy<Source> operator()(Source&& source) const {
    return {{}, std::forward<Source>(source), waits, queue};
  }

  bool waits = true;
  CUstream_st* queue = nullptr;
};

}  // namespace detail

/// Both run on the calling thread, which may be one that runs a linked functor.
FUSELAGE_DETAIL_GLOBAL detail::host_policy host{};
FUSELAGE_DETAIL_GLOBAL detail::host_policy seq{};

/// Runs fused kernels where the data is, and waits. It takes raw pointers for that device's memory.
inline constexpr detail::device_policy device{};

namespace cuda {

/// `par.on(stream)` runs on a cudaStream_t or an fl::stream. `par(allocator)` takes its temporaries from that.
inline constexpr detail::device_policy par{};

/// Waits only if the algorithm must read a result.
inline constexpr detail::device_policy par_nosync{{}, false};

}  // namespace cuda
}  // namespace fuselage::stl
