#include "jit/captures.hpp"

#include <algorithm>
#include <atomic>
#include <fuselage/error.hpp>
#include <fuselage/stream.hpp>
#include <iterator>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "jit/backend.hpp"

namespace fuselage::detail::jit {
namespace {

class address_set {
 public:
  void add(const void* address, std::size_t bytes) {
    std::uint64_t first = bits_of_address(address);
    std::uint64_t last = first + bytes;
    for (auto at = ranges_.lower_bound(first); at != ranges_.end() && at->second <= last; at = ranges_.erase(at)) {
      first = std::min(first, at->second);
      last = std::max(last, at->first);
    }
    ranges_[last] = first;
  }

  bool overlaps(const void* address, std::size_t bytes) const {
    const auto next = ranges_.upper_bound(bits_of_address(address));
    return next != ranges_.end() && next->second < bits_of_address(address) + bytes;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> ranges_;  ///< Disjoint, each as its end and its start.
};

/// Each element releases some memory when its last owner lets go.
using kept_memory = std::vector<std::shared_ptr<void>>;

struct open_graph {
  std::function<bool()> is_open;
  std::set<std::thread::id> threads;
  address_set used;
  address_set written;
  std::weak_ptr<kept_memory> kept;
};

struct capture_registry {
  std::mutex lock;
  std::map<std::uint64_t, open_graph> open;

  /// The driver's own thread takes this one, so no driver call is made under it.
  std::mutex unused_lock;
  kept_memory unused;
};

std::atomic<bool> has_open_capture = false;
std::atomic<bool> has_unused_graph_memory = false;

capture_registry& captures() {
  static auto& all = *new capture_registry;
  return all;
}

/// Locks the registry, and drops the captures that have ended.
std::unique_lock<std::mutex> lock_open_captures() {
  std::unique_lock held(captures().lock);
  std::erase_if(captures().open, [](const auto& entry) { return !entry.second.is_open(); });
  has_open_capture = !captures().open.empty();
  return held;
}

void hand_over_unused(kept_memory* kept) {
  const std::unique_ptr<kept_memory> owned(kept);
  const std::scoped_lock held(captures().unused_lock);
  std::move(kept->begin(), kept->end(), std::back_inserter(captures().unused));
  has_unused_graph_memory = !captures().unused.empty();
}

}  // namespace

std::shared_ptr<void> open_capture(std::uint64_t id, std::function<bool()> is_open) {
  std::shared_ptr<kept_memory> kept(new kept_memory, hand_over_unused);
  const std::scoped_lock held(captures().lock);
  const auto graph = captures().open.try_emplace(id, open_graph{std::move(is_open), {}, {}, {}, kept}).first;
  graph->second.threads.insert(std::this_thread::get_id());
  has_open_capture = true;
  return kept;
}

bool rejoin_capture(std::uint64_t id) {
  const auto held = lock_open_captures();
  const auto found = captures().open.find(id);
  if (found == captures().open.end()) return false;
  found->second.threads.insert(std::this_thread::get_id());
  return true;
}

bool may_be_capturing() { return has_open_capture; }

bool thread_is_capturing() {
  if (!may_be_capturing()) return false;
  const auto held = lock_open_captures();
  return std::any_of(captures().open.begin(), captures().open.end(),
                     [](const auto& entry) { return entry.second.threads.contains(std::this_thread::get_id()); });
}

void refuse_wait_in_capture() {
  throw error(
      "the host cannot wait for a stream that is being captured. Store each result in a vector or scalar that exists, "
      "and read it after the graph has run. In fuselage::stl, use the policy cuda::par_nosync.");
}

void note_captured_access(const void* first, std::size_t bytes, bool writes) {
  const std::scoped_lock held(captures().lock);
  open_graph& graph = captures().open.at(stream_scope::current()->id);
  graph.used.add(first, bytes);
  if (writes) graph.written.add(first, bytes);
}

void refuse_if_write_is_captured(const void* first, std::size_t bytes) {
  const auto held = lock_open_captures();
  for (const auto& [id, graph] : captures().open) {
    if (!graph.threads.contains(std::this_thread::get_id()) || !graph.written.overlaps(first, bytes)) continue;
    throw error(
        "this call cannot be captured, and uses items that work being captured in a CUDA graph has yet to write. Give "
        "it the captured stream, as in fl::eval(stream, x | fl::store(y)), or make it after the graph has run.");
  }
}

bool keep_for_graph(const void* first, std::size_t bytes, const std::function<void()>& release) {
  std::vector<std::shared_ptr<kept_memory>> keepers;
  const auto held = lock_open_captures();
  for (const auto& [id, graph] : captures().open) {
    if (auto kept = graph.kept.lock(); kept && graph.used.overlaps(first, bytes)) keepers.push_back(std::move(kept));
  }
  if (keepers.empty()) return false;
  const std::shared_ptr<void> postponed(nullptr, [release](void*) { release(); });
  for (const auto& kept : keepers) kept->push_back(postponed);
  return true;
}

void release_graph_memory() {
  if (!has_unused_graph_memory) return;
  kept_memory unused;
  const std::scoped_lock held(captures().unused_lock);
  unused.swap(captures().unused);
  has_unused_graph_memory = false;
}

}  // namespace fuselage::detail::jit
