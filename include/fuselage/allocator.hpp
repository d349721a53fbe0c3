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

}  // namespace fuselage
