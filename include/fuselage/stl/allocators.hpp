// Allocators for `device_vector`, and how a vector uses one.
#pragma once

#include <cstring>
#include <fuselage/stl/universal_ptr.hpp>
#include <limits>
#include <memory>
#include <optional>

namespace fuselage::stl {

/// Asks a vector to leave its new items unset.
struct no_init_t {};
inline constexpr no_init_t no_init{};

namespace detail {

template <class T, template <class> class Pointer, memory_kind Kind>
struct basic_allocator {
  using value_type = T;
  using pointer = Pointer<T>;
  using const_pointer = Pointer<const T>;
  using reference = typename pointer::reference;
  using const_reference = typename const_pointer::reference;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;

  pointer allocate(size_type count) { return pointer(static_cast<T*>(detail::allocate_bytes(count, sizeof(T), Kind))); }
  void deallocate(pointer first, size_type) { free_allocation(access::address(first)); }
  size_type max_size() const { return std::numeric_limits<difference_type>::max() / sizeof(T); }

  template <class U>
  bool operator==(const basic_allocator<U, Pointer, Kind>&) const {
    return true;
  }
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSELAGE_ALLOCATOR(name, Pointer, kind)                                  \
  template <class T>                                                             \
  struct name : detail::basic_allocator<T, Pointer, detail::memory_kind::kind> { \
    template <class U>                                                           \
    struct rebind {                                                              \
      using other = name<U>;                                                     \
    };                                                                           \
    name() = default;                                                            \
    template <class U>                                                           \
    name(const name<U>&) {}                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
FUSELAGE_ALLOCATOR(device_allocator, device_ptr, device);
FUSELAGE_ALLOCATOR(universal_allocator, universal_ptr, managed);
FUSELAGE_ALLOCATOR(universal_host_pinned_allocator, universal_ptr, pinned);
#undef FUSELAGE_ALLOCATOR

namespace detail {

/// Whether an allocator leaves `allocate` and `deallocate` as `device_allocator` has them. Its vectors then take their
/// memory as any other does, and inside `fl::fuse` may need none.
template <class Allocator, class Own = device_allocator<typename Allocator::value_type>>
concept has_own_memory = std::is_same_v<decltype(&Allocator::allocate), decltype(&Own::allocate)> &&
    std::is_same_v<decltype(&Allocator::deallocate), decltype(&Own::deallocate)>;

/// A vector's iterator to items of type T.
template <class Allocator, class T>
struct pointer_for : std::type_identity<device_ptr<T>> {};
template <class Allocator, class T>
requires std::is_same_v<typename Allocator::pointer, universal_ptr<typename Allocator::value_type>>
struct pointer_for<Allocator, T> : std::type_identity<universal_ptr<T>> {
};

/// The memory keeps a copy of the allocator, with which it frees itself.
template <class Allocator>
storage allocated_by(Allocator source, const layout& element, std::size_t count) {
  check_length(static_cast<std::int64_t>(count));
  const std::size_t taken = std::max<std::size_t>(count, 1);
  const auto first = source.allocate(taken);
  const auto give_back = [source, first, taken](void*) mutable { source.deallocate(first, taken); };
  storage made =
      adopt(element, std::shared_ptr<void>(address_to_wrap(first), give_back), static_cast<std::int64_t>(taken));
  made.length = static_cast<std::int64_t>(count);
  return made;
}

/// The item that an allocator's `construct` makes, which is tried on the host. Nothing, if it sets no byte.
template <class T, class Allocator>
std::optional<T> constructed_by(Allocator& source) {
  for (const int filler : {0, 0xff}) {
    alignas(T) std::array<unsigned char, sizeof(T)> bytes{};
    bytes.fill(filler);
    source.construct(reinterpret_cast<T*>(bytes.data()));
    if (std::ranges::count(bytes, filler) != sizeof(T)) return *reinterpret_cast<T*>(bytes.data());
  }
  return {};
}

}  // namespace detail
}  // namespace fuselage::stl
