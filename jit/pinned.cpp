#include "jit/pinned.hpp"

#include <memory>
#include <mutex>
#include <vector>

namespace fuselage::detail::jit {
namespace {

struct pinned_use {
  bool overlaps(const void* address, std::size_t size) const {
    return first < bits_of_address(address) + size && bits_of_address(address) < first + bytes;
  }

  std::uint64_t first;
  std::size_t bytes;
  bool writes;
  const backend* mover;
  std::shared_ptr<marker> end;
};

struct pinned_use_list {
  static constexpr std::size_t least_room = 16;

  std::mutex lock;
  std::vector<pinned_use> uses;
  std::size_t room = least_room;  ///< At this length, those that have finished are dropped.
};

pinned_use_list& pinned_uses() {
  static auto& all = *new pinned_use_list;
  return all;
}

}  // namespace

void track_pinned_use(backend& mover, const void* first, std::size_t bytes, bool writes) {
  pinned_use added{bits_of_address(first), bytes, writes, &mover, mover.mark()};
  pinned_use_list& all = pinned_uses();
  const std::scoped_lock held(all.lock);
  if (all.uses.size() >= all.room) {
    std::erase_if(all.uses, [](const pinned_use& use) { return use.end->has_passed(); });
    all.room = 2 * all.uses.size() + pinned_use_list::least_room;
  }
  all.uses.push_back(std::move(added));
}

void await_pinned_uses(const backend& user, const void* first, std::size_t bytes, bool writes) {
  pinned_use_list& all = pinned_uses();
  std::vector<std::shared_ptr<marker>> ends;
  std::unique_lock held(all.lock);
  for (const pinned_use& use : all.uses) {
    if (use.mover != &user && (writes || use.writes) && use.overlaps(first, bytes)) ends.push_back(use.end);
  }
  for (const std::shared_ptr<marker>& end : ends) {
    held.unlock();
    end->wait();
    held.lock();
    std::erase_if(all.uses, [&](const pinned_use& use) { return use.end == end; });
  }
}

void forget_pinned_uses(const void* first, std::size_t bytes) {
  const std::scoped_lock held(pinned_uses().lock);
  std::erase_if(pinned_uses().uses, [&](const pinned_use& use) { return use.overlaps(first, bytes); });
}

}  // namespace fuselage::detail::jit
