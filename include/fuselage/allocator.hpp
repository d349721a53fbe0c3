// Giving Fuselage its memory from an allocator of your own.
#pragma once

#include <cstddef>
#include <fuselage/stream.hpp>
#include <memory>

namespace fuselage {

/// Both calls are ordered on the stream, as cudaMallocAsync and cudaFreeAsync are. Any thread may make them.
class allocator {
 public:
  virtual ~allocator() = default;

  /// Memory on the stream's device, aligned to 64 bytes. Null means that there is no room. It may also throw.
  virtual void* allocate(std::size_t bytes, const stream& on) = 0;

  virtual void deallocate(void* memory, std::size_t bytes, const stream& on) noexcept = 0;
};

/// All later vectors, temporaries and scratch on the device come from it, or with null from Fuselage's own pool again.
/// It is kept until its last allocation has gone back.
void set_allocator(std::shared_ptr<allocator> source, device where = default_device());

namespace detail {

/// While it lives, what the calling thread allocates on the default device comes from `source`. Memory that outlasts
/// one evaluation does not: shared scratch, and all inside `fuse` or `record`.
class temporaries_scope {
 public:
  explicit temporaries_scope(std::shared_ptr<allocator> source);
  temporaries_scope(const temporaries_scope&) = delete;
  temporaries_scope& operator=(const temporaries_scope&) = delete;
  ~temporaries_scope();

 private:
  std::shared_ptr<allocator> source_;
  const std::shared_ptr<allocator>* outer_;
};

}  // namespace detail
}  // namespace fuselage
