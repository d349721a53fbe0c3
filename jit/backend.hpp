// What the runtime asks of a device. Calls take effect in their order, on the calling thread's stream.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <fuselage/allocator.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "fusion/skeletons/tuned_kernel.hpp"

namespace fuselage::detail::jit {

/// A point in a stream's work.
class marker {
 public:
  virtual ~marker() = default;
  virtual bool has_passed() = 0;
  virtual void wait() = 0;
};

/// Other data could pass for a tag among the carries, so the two kinds never share memory.
enum class scratch_kind : std::uint8_t { partials, carries };

/// What a launch needs. A back end does these at once, and a recorded program keeps them for later.
class launcher {
 public:
  launcher() = default;
  launcher(const launcher&) = delete;
  launcher& operator=(const launcher&) = delete;
  virtual ~launcher() = default;

  virtual fusion::machine machine() const = 0;

  /// Work that was launched before the last owner lets go may still use it.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;

  /// Memory for the calling thread's next launch: zeros, or as an earlier kernel left it.
  virtual std::shared_ptr<void> scratch(scratch_kind kind, std::size_t bytes) = 0;

  virtual void zero(void* to, std::size_t bytes) = 0;
  virtual void launch(const fusion::kernel& lowered, void* code, std::byte* arguments,
                      const fusion::launch_shape& shape) = 0;
};

struct device_command;

/// Commands that one call starts.
class command_graph {
 public:
  virtual ~command_graph() = default;
  /// Its kernels report errors to `fault`. A graph with a loop must be given the address that it was made with.
  virtual void launch(void* fault) = 0;
};

class backend : public launcher {
 public:
  static constexpr std::uint32_t alignment = 64;  ///< Of every allocation.

  explicit backend(device where) : where_(where) {}

  device where() const { return where_; }

  std::shared_ptr<void> allocate(std::size_t bytes) final;
  virtual void set_allocator(std::shared_ptr<allocator> source);

  /// Memory that both kernels and the host can reach.
  virtual std::shared_ptr<void> allocate_shared(std::size_t bytes) = 0;

  /// The same, but its pages move to whichever uses them.
  virtual std::shared_ptr<void> allocate_managed(std::size_t bytes) { return allocate_shared(bytes); }

  /// Either side may be host memory, which the device has finished with on return.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// The same, but pinned memory may still be in use on return.
  virtual void start_copy(void* to, const void* from, std::size_t bytes) = 0;

  virtual fusion::target target() const = 0;

  /// Finds or builds the kernel's code, which then stays loaded. Any thread may call it.
  virtual void* load(const fusion::tuned_kernel& planned) = 0;

  /// Null if the host must run the commands one by one. Errors go to `fault`, until a launch names another address.
  virtual std::unique_ptr<command_graph> graph_of(const std::vector<device_command>&, void* /*fault*/) {
    return nullptr;
  }

  /// On the default stream, this waits for the others too.
  virtual void wait() = 0;

  /// Whether the stream records its work for a CUDA graph, and does not run it.
  virtual bool is_capturing() = 0;

  /// Marks the work so far. On the default stream, that is the work on the others too.
  virtual std::shared_ptr<marker> mark() = 0;

  /// Tells the stream from every other that there is or has been. The default stream's is 0.
  virtual std::uint64_t stream_id() = 0;

  /// A stream for the library's own use. The CPU has none.
  virtual std::shared_ptr<CUstream_st> make_stream() { return nullptr; }

  /// Lets another library put work on the stream, with the GPU current.
  virtual void with_stream(const std::function<void(CUstream_st*)>& enqueue) { enqueue(nullptr); }

  /// Waits for the stream alone, which may be another GPU's.
  virtual void wait_for_any_stream() {}

  /// Orders later work, on any stream, after what others have put on the default stream.
  virtual void follow_default_stream() {}

  /// Whether cudaDeviceReset has destroyed all that this object made. Only `hand_over` and freeing may follow.
  virtual bool is_reset() const { return false; }

  /// Gives the user's allocator to the device's next back end, and lets go of what outlives a reset.
  virtual void hand_over(backend& next);

 protected:
  /// As `allocate`, but heeds no `temporaries_scope`.
  std::shared_ptr<void> allocate_lasting(std::size_t bytes);

  /// `source` is the user's, or null.
  virtual std::shared_ptr<void> allocate_from(const std::shared_ptr<allocator>& source, std::size_t bytes) = 0;

  /// Calls the user's allocator, and checks its answer.
  void* ask(allocator& source, std::size_t bytes, CUstream_st* handle) const;

  const device where_;

 private:
  std::mutex allocator_lock_;
  std::shared_ptr<allocator> allocator_;
};

/// Bounds what one thread holds of a device's memory, but for scratch. It is that of `fl::in_chunks`.
class memory_limit {
 public:
  /// While it lives, the calling thread's allocations count against a limit, or with null against none.
  class scope {
   public:
    explicit scope(memory_limit* chosen);
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope();

   private:
    memory_limit* outer_;
  };

  memory_limit(const backend& engine, std::int64_t most_bytes) : engine_(engine), most_bytes_(most_bytes) {}

 private:
  friend backend;

  const backend& engine_;
  std::int64_t most_bytes_;
  std::shared_ptr<std::atomic<std::size_t>> held_ = std::make_shared<std::atomic<std::size_t>>();
};

[[noreturn]] void refuse_allocation(device where, std::size_t wanted, std::size_t free);

void check_shared_bytes(device where, std::int64_t wanted, std::int64_t most);

inline std::uint64_t bits_of_address(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace fuselage::detail::jit
