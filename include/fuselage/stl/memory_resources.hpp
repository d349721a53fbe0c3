// Memory resources, as in <memory_resource> but with any kind of pointer: their interface, those that ask the system,
// and the allocators that use them.
#pragma once

#include <cstddef>
#include <fuselage/stl/allocators.hpp>
#include <new>

namespace fuselage::stl {

namespace mr {

template <class Pointer = void*>
class memory_resource {
 public:
  using pointer = Pointer;

  virtual ~memory_resource() = default;

  [[nodiscard]] pointer allocate(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) {
    return do_allocate(bytes, alignment);
  }
  void deallocate(pointer first, std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) {
    do_deallocate(first, bytes, alignment);
  }
  bool is_equal(const memory_resource& other) const noexcept { return do_is_equal(other); }
  bool operator==(const memory_resource& other) const noexcept { return this == &other || is_equal(other); }

  virtual pointer do_allocate(std::size_t bytes, std::size_t alignment) = 0;
  virtual void do_deallocate(pointer first, std::size_t bytes, std::size_t alignment) = 0;
  virtual bool do_is_equal(const memory_resource& other) const noexcept { return this == &other; }
};

/// It is never destroyed, so vectors with static lifetimes may use it.
template <class Resource>
Resource* get_global_resource() {
  static auto* const only = new Resource;
  return only;
}

class new_delete_resource : public memory_resource<> {
 public:
  void* do_allocate(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) override {
    return ::operator new (bytes, std::align_val_t{alignment});
  }
  void do_deallocate(void* first, std::size_t, std::size_t alignment = alignof(std::max_align_t)) override {
    ::operator delete (first, std::align_val_t{alignment});
  }
};

/// Gives another resource's memory through pointers of another kind.
template <class Upstream, class Pointer>
class fancy_pointer_resource : public memory_resource<Pointer> {
 public:
  fancy_pointer_resource(Upstream* upstream = get_global_resource<Upstream>()) : upstream_(upstream) {}

  Pointer do_allocate(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) override {
    return stl::static_pointer_cast<Pointer>(upstream_->do_allocate(bytes, alignment));
  }
  void do_deallocate(Pointer first, std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) override {
    upstream_->do_deallocate(stl::static_pointer_cast<typename Upstream::pointer>(first), bytes, alignment);
  }

 private:
  Upstream* upstream_;
};

/// One type for any resource with these pointers.
template <class Pointer = void*>
using polymorphic_adaptor_resource = fancy_pointer_resource<memory_resource<Pointer>, Pointer>;

template <class T, class Resource>
class allocator {
  template <class U>
  using pointer_to = typename std::pointer_traits<typename Resource::pointer>::template rebind<U>;

 public:
  using value_type = T;
  using pointer = pointer_to<T>;
  using const_pointer = pointer_to<const T>;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using propagate_on_container_copy_assignment = std::true_type;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  template <class U>
  struct rebind {
    using other = allocator<U, Resource>;
  };

  allocator(Resource* from) : resource_(from) {}
  template <class U>
  allocator(const allocator<U, Resource>& other) : resource_(other.resource()) {}

  [[nodiscard]] pointer allocate(size_type count) {
    if (count > max_size()) throw std::bad_array_new_length();
    return stl::static_pointer_cast<pointer>(resource_->do_allocate(count * sizeof(T), alignof(T)));
  }
  void deallocate(pointer first, size_type count) {
    resource_->do_deallocate(stl::static_pointer_cast<typename Resource::pointer>(first), count * sizeof(T),
                             alignof(T));
  }
  size_type max_size() const { return std::numeric_limits<difference_type>::max() / sizeof(T); }
  Resource* resource() const { return resource_; }

  template <class U>
  bool operator==(const allocator<U, Resource>& other) const {
    return *resource_ == *other.resource();
  }

 private:
  Resource* resource_;
};

template <class T, class Pointer>
using polymorphic_allocator = allocator<T, polymorphic_adaptor_resource<Pointer>>;

/// Uses the global resource of that type.
template <class T, class Resource>
struct stateless_resource_allocator : allocator<T, Resource> {
  template <class U>
  struct rebind {
    using other = stateless_resource_allocator<U, Resource>;
  };

  stateless_resource_allocator() : allocator<T, Resource>(get_global_resource<Resource>()) {}
  template <class U>
  stateless_resource_allocator(const stateless_resource_allocator<U, Resource>& other)
      : allocator<T, Resource>(other) {}
};

}  // namespace mr

namespace detail {

template <class Pointer, memory_kind Kind>
class system_resource : public mr::memory_resource<Pointer> {
 public:
  Pointer do_allocate(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) override {
    return Pointer(detail::allocate_bytes(bytes / alignment + (bytes % alignment != 0 ? 1 : 0), alignment, Kind));
  }
  void do_deallocate(Pointer first, std::size_t, std::size_t = alignof(std::max_align_t)) override {
    free_allocation(access::address(first));
  }
};

}  // namespace detail

using host_memory_resource = mr::new_delete_resource;
using device_memory_resource = detail::system_resource<device_ptr<void>, detail::memory_kind::device>;
using universal_memory_resource = detail::system_resource<universal_ptr<void>, detail::memory_kind::managed>;
using universal_host_pinned_memory_resource = detail::system_resource<universal_ptr<void>, detail::memory_kind::pinned>;

template <class Upstream>
using device_ptr_memory_resource = mr::fancy_pointer_resource<Upstream, device_ptr<void>>;

}  // namespace fuselage::stl
