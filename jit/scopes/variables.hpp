// A body may give a variable other memory: by a swap, a move, or a result of another length. Those are steps of the
// host, which a replay does not take. So they are noted while recording, undone, and turned into data or copies.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "jit/scopes/statement.hpp"

namespace fuselage::detail::jit {

/// The storage that holds a variable's contents, after any moves.
storage_ptr holder_of(storage_ptr variable);

/// A length that the host has read is as good as fixed.
storage with_known_length(storage contents);

std::int64_t room_in(const storage& contents);

/// Uninitialised memory with the same room and length.
storage reserve_like(const storage& recorded);

/// Whether items of this length can be written to that storage, and its length made theirs.
bool fits(const storage& items, const storage& into);

/// The effects that write the items to that storage, and set its length.
std::vector<node_ptr> stores_of(const storage& items, storage into);

/// A copy whose length is on the device, and may grow to `room`.
storage with_room(const storage& items, const layout& element, std::int64_t room, device where);

/// The variables that a body touches. It gives them their contents back when it is destroyed.
class variable_log {
 public:
  struct entry {
    std::weak_ptr<storage> variable;
    storage before;
    memory_ranges used = {};  ///< Empty, too, if what was used has no items.
    bool is_used = false;     ///< Whether the body has used it before changing it.
  };

  struct change {
    storage_ptr variable;
    storage before;
    storage after;
  };

  variable_log() = default;
  variable_log(const variable_log&) = delete;
  variable_log& operator=(const variable_log&) = delete;
  ~variable_log() { restore(); }

  entry& note(const storage_ptr& variable);
  const std::vector<entry>& entries() const { return entries_; }

  /// Of those that are still alive. Both lengths are as `with_known_length` gives them.
  std::vector<change> changes() const;

  void restore();

 private:
  std::vector<entry> entries_;
  std::map<const storage*, std::size_t> positions_;  ///< The weak pointers keep these addresses from being reused.
};

/// Whether both have the same memory and length.
bool is_unchanged(const storage& before, const storage& now);

}  // namespace fuselage::detail::jit
