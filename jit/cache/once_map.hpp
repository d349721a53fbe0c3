// The cache in memory.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "fusion/hash.hpp"
#include "jit/cache/build_guard.hpp"

namespace fuselage::detail::jit {

/// Makes each value once, however many threads ask. Different values are made side by side, and all last.
template <class Value>
class once_map {
 public:
  /// Also tells whether this call made the value. If `make` throws, the next call tries again.
  template <class Make>
  std::pair<const Value&, bool> get(const fusion::digest& key, const Make& make) {
    entry& found = find(key);
    if (found.ready.load(std::memory_order_acquire)) return {*found.value, false};
    const build_guard building;
    const std::scoped_lock held(found.lock);
    if (found.value) return {*found.value, false};
    found.value.emplace(make());
    found.ready.store(true, std::memory_order_release);
    return {*found.value, true};
  }

 private:
  struct entry {
    std::mutex lock;
    std::atomic<bool> ready = false;
    std::optional<Value> value;
  };

  entry& find(const fusion::digest& key) {
    const std::scoped_lock held(lock_);
    return entries_[key];
  }

  std::mutex lock_;
  std::unordered_map<fusion::digest, entry, fusion::digest_hash> entries_;
};

}  // namespace fuselage::detail::jit
