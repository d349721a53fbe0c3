// Memory resources that keep what is freed, for the next allocation of that size.
#pragma once

#include <algorithm>
#include <bit>
#include <fuselage/stl/memory_resources.hpp>
#include <map>
#include <mutex>
#include <vector>

namespace fuselage::stl {

namespace detail {

/// A block is what one allocation gets. Small ones are cut from chunks, of which each is twice as long as the last.
struct pool_limits {
  std::size_t min_blocks_per_chunk = 16;
  std::size_t min_bytes_per_chunk = 1024;
  std::size_t max_blocks_per_chunk = std::size_t{1} << 20;
  std::size_t max_bytes_per_chunk = std::size_t{1} << 30;
  std::size_t smallest_block_size = alignof(std::max_align_t);
  std::size_t largest_block_size = std::size_t{1} << 20;
  std::size_t alignment = alignof(std::max_align_t);

  /// Whether larger blocks, and those that are aligned further, are kept too.
  bool cache_oversized = true;
  /// Such a block serves a request that is smaller, or less aligned, by less than these factors.
  std::size_t cached_size_cutoff_factor = 16;
  std::size_t cached_alignment_cutoff_factor = 16;

  bool validate() const {
    return std::has_single_bit(smallest_block_size) && std::has_single_bit(largest_block_size) &&
           std::has_single_bit(alignment) && alignment <= smallest_block_size &&
           smallest_block_size <= largest_block_size && min_blocks_per_chunk <= max_blocks_per_chunk &&
           min_bytes_per_chunk <= max_bytes_per_chunk && max_blocks_per_chunk > 0 &&
           largest_block_size <= max_bytes_per_chunk;
  }
};

struct no_lock {
  void lock() {}
  void unlock() {}
};

/// Its records lie in the host's heap, so it never touches the memory that it gives.
template <class Upstream, class Lock>
class pool_resource : public mr::memory_resource<typename Upstream::pointer> {
 public:
  using pointer = typename Upstream::pointer;

  static pool_limits get_default_options() { return {}; }

  pool_resource(Upstream* upstream, const pool_limits& options = {}) : upstream_(upstream), options_(options) {
    if (!options.validate())
      throw error("a pool's options contradict one another. Give it powers of two, and no least above its most.");
  }
  pool_resource(const pool_limits& options = {}) : pool_resource(mr::get_global_resource<Upstream>(), options) {}
  pool_resource(const pool_resource&) = delete;
  pool_resource& operator=(const pool_resource&) = delete;
  ~pool_resource() override { release(); }

  /// Gives all memory back to the upstream resource, in use or not.
  void release() {
    const std::scoped_lock held(lock_);
    while (!taken_.empty()) give_back(taken_.begin()->first);
    sizes_.clear();
    oversized_.clear();
  }

  pointer do_allocate(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) override {
    const std::scoped_lock held(lock_);
    return stl::static_pointer_cast<pointer>(
        static_cast<void*>(is_oversized(bytes, alignment) ? take_oversized(bytes, alignment) : take_block(bytes)));
  }

  void do_deallocate(pointer first, std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) override {
    const std::scoped_lock held(lock_);
    auto* const own = static_cast<char*>(stl::raw_pointer_cast(first));
    if (!is_oversized(bytes, alignment)) return sizes_[block_size(bytes)].free.push_back(own);
    options_.cache_oversized ? void(oversized_.emplace(taken_.at(own).bytes, own)) : give_back(own);
  }

 private:
  struct piece {
    std::size_t bytes;
    std::size_t alignment;
  };

  struct size_class {
    std::vector<char*> free;
    std::size_t last_chunk = 0;  ///< In blocks.
  };

  bool is_oversized(std::size_t bytes, std::size_t alignment) const {
    return bytes > options_.largest_block_size || alignment > options_.alignment;
  }
  std::size_t block_size(std::size_t bytes) const {
    return std::bit_ceil(std::max(bytes, options_.smallest_block_size));
  }

  char* take(std::size_t bytes, std::size_t alignment) {
    auto* const first = static_cast<char*>(stl::raw_pointer_cast(upstream_->do_allocate(bytes, alignment)));
    taken_[first] = {bytes, alignment};
    return first;
  }

  void give_back(char* first) {
    const piece own = taken_.extract(first).mapped();
    upstream_->do_deallocate(stl::static_pointer_cast<pointer>(static_cast<void*>(first)), own.bytes, own.alignment);
  }

  char* take_block(std::size_t bytes) {
    const std::size_t size = block_size(bytes);
    size_class& own = sizes_[size];
    if (own.free.empty()) {
      const std::size_t wanted = std::max(
          {2 * own.last_chunk, options_.min_blocks_per_chunk, options_.min_bytes_per_chunk / size, std::size_t{1}});
      own.last_chunk = std::min({wanted, options_.max_blocks_per_chunk, options_.max_bytes_per_chunk / size});
      char* const chunk = take(own.last_chunk * size, options_.alignment);
      for (std::size_t k = own.last_chunk; k-- > 0;) own.free.push_back(chunk + k * size);
    }
    char* const first = own.free.back();
    own.free.pop_back();
    return first;
  }

  char* take_oversized(std::size_t bytes, std::size_t alignment) {
    bytes = std::max<std::size_t>(bytes, 1);
    alignment = std::max(alignment, options_.alignment);
    for (auto kept = oversized_.lower_bound(bytes);
         kept != oversized_.end() && kept->first / bytes < options_.cached_size_cutoff_factor; ++kept) {
      const std::size_t factor = taken_.at(kept->second).alignment / alignment;
      if (factor > 0 && factor < options_.cached_alignment_cutoff_factor) return oversized_.extract(kept).mapped();
    }
    return take(bytes, alignment);
  }

  Upstream* upstream_;
  pool_limits options_;
  Lock lock_;
  std::map<char*, piece> taken_;
  std::map<std::size_t, size_class> sizes_;
  std::multimap<std::size_t, char*> oversized_;  ///< Those that are free, by their bytes.
};

/// It takes a resource for its records, as Thrust's does, but has no use for it.
template <class Upstream, class Bookkeeper, class Lock>
struct disjoint_pool_resource : pool_resource<Upstream, Lock> {
  disjoint_pool_resource(Upstream* upstream, Bookkeeper*, const pool_limits& options = {})
      : pool_resource<Upstream, Lock>(upstream, options) {}
  disjoint_pool_resource(const pool_limits& options = {}) : pool_resource<Upstream, Lock>(options) {}
};

}  // namespace detail

namespace mr {

using pool_options = detail::pool_limits;

template <class Upstream>
using unsynchronized_pool_resource = detail::pool_resource<Upstream, detail::no_lock>;
template <class Upstream>
using synchronized_pool_resource = detail::pool_resource<Upstream, std::mutex>;
template <class Upstream, class Bookkeeper>
using disjoint_unsynchronized_pool_resource = detail::disjoint_pool_resource<Upstream, Bookkeeper, detail::no_lock>;
template <class Upstream, class Bookkeeper>
using disjoint_synchronized_pool_resource = detail::disjoint_pool_resource<Upstream, Bookkeeper, std::mutex>;

/// The calling thread's pool. Only its first call there uses the arguments.
template <class Upstream>
unsynchronized_pool_resource<Upstream>& tls_pool(Upstream* upstream = get_global_resource<Upstream>()) {
  thread_local unsynchronized_pool_resource<Upstream> own(upstream);
  return own;
}

template <class Upstream, class Bookkeeper>
disjoint_unsynchronized_pool_resource<Upstream, Bookkeeper>& tls_disjoint_pool(
    Upstream* upstream = get_global_resource<Upstream>(), Bookkeeper* bookkeeper = nullptr) {
  thread_local disjoint_unsynchronized_pool_resource<Upstream, Bookkeeper> own(upstream, bookkeeper);
  return own;
}

}  // namespace mr
}  // namespace fuselage::stl
