#include "streams.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

namespace runner::streams {
namespace {

struct task;
using tasks = std::vector<std::shared_ptr<task>>;

struct task {
  tasks after;
  std::function<void()> work;  ///< Empty once it has run.
};

struct graph {
  std::vector<std::function<void()>> nodes;
  std::vector<std::shared_ptr<void>> objects;
  cuuint64_t id = 0;
  bool is_invalidated = false;
};
using graph_ptr = std::shared_ptr<graph>;

struct stream {
  CUcontext context;
  unsigned long long id;
  bool is_blocking;
  bool is_legacy = false;
  tasks last = {};
  graph_ptr* capture = nullptr;
};

struct event {
  tasks last;
  graph_ptr* capture = nullptr;
};

struct everything {
  std::array<char, 256> handles;  ///< A stream's handle is the first free one, so they come back as CUDA's do.
  std::map<CUstream, stream> created;
  std::map<CUcontext, stream> legacy;
  std::map<std::pair<int, CUcontext>, stream> per_thread;
  std::map<CUevent, event> events;
  tasks held;
  std::size_t first_handle = 0;  ///< Those before it were lost in a reset.
  unsigned long long ids = 0;
  int threads = 0;
};

everything& all = *new everything;
thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

template <class Map, class Handle>
auto& alive(Map& known, Handle handle) {
  const auto found = known.find(handle);
  if (found == known.end()) std::fputs("runner: a destroyed stream or event is used\n", stderr), std::abort();
  return found->second;
}

stream& legacy_of(CUcontext owner) {
  return all.legacy.try_emplace(owner, stream{owner, ++all.ids, true, true}).first->second;
}

stream& find(CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return legacy_of(current_context());
  if (handle != CU_STREAM_PER_THREAD) return alive(all.created, handle);
  thread_local const int thread = ++all.threads;
  return all.per_thread.try_emplace({thread, current_context()}, stream{current_context(), ++all.ids, true})
      .first->second;
}

void each_stream(const std::function<void(stream&)>& visit) {
  for (auto& [handle, one] : all.created) visit(one);
  for (auto& [owner, one] : all.per_thread) visit(one);
}

void append(tasks& to, const tasks& more) {
  std::erase_if(to, [](const auto& one) { return !one->work; });
  for (const auto& one : more) {
    if (one->work && std::find(to.begin(), to.end(), one) == to.end()) to.push_back(one);
  }
}

/// The legacy stream follows the blocking ones. They follow it with real work, but not with an event or a wait.
tasks unfinished(const stream& on, bool is_work = false) {
  tasks found;
  append(found, on.last);
  if (on.is_legacy) {
    each_stream([&](const stream& other) {
      if (other.is_blocking && other.context == on.context) append(found, other.last);
    });
  } else if (on.is_blocking && is_work) {
    append(found, legacy_of(on.context).last);
  }
  return found;
}

void finish(const tasks& wanted) {
  for (const auto& one : wanted) {
    finish(std::exchange(one->after, {}));
    if (one->work) std::exchange(one->work, {})();
  }
}

/// Tells whether any of the chosen streams is being captured.
bool find_captures(bool only_blocking, bool invalidates) {
  bool found = false;
  each_stream([&](const stream& one) {
    if (one.capture == nullptr || (only_blocking && !one.is_blocking)) return;
    found = true;
    (*one.capture)->is_invalidated |= invalidates;
  });
  return found;
}

CUresult check_usable(const stream& on) {
  if (on.is_legacy && find_captures(true, true)) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  return on.capture != nullptr && (*on.capture)->is_invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult check_not_captured(const stream& on) {
  if (on.capture == nullptr) return check_usable(on);
  (*on.capture)->is_invalidated = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

graph_ptr& graph_at(void* handle) { return *static_cast<graph_ptr*>(handle); }

}  // namespace

CUresult create(CUstream* made, CUcontext owner, unsigned flags) {
  for (std::size_t k = all.first_handle;; ++k) {
    *made = reinterpret_cast<CUstream>(&all.handles.at(k));
    if (all.created.try_emplace(*made, stream{owner, ++all.ids, flags == CU_STREAM_DEFAULT}).second)
      return CUDA_SUCCESS;
  }
}

CUresult destroy(CUstream old) {
  if (const stream& gone = find(old); gone.is_blocking) append(legacy_of(gone.context).last, gone.last);
  all.created.erase(old);
  return CUDA_SUCCESS;
}

CUresult context_of(CUstream on, CUcontext* to) { return *to = find(on).context, CUDA_SUCCESS; }
CUresult id_of(CUstream on, unsigned long long* to) { return *to = find(on).id, check_not_captured(find(on)); }

CUresult enqueue(CUstream on, std::function<void()> work, bool holds) {
  stream& queue = find(on);
  if (const CUresult result = check_usable(queue)) return result;
  if (queue.capture != nullptr) return (*queue.capture)->nodes.push_back(std::move(work)), CUDA_SUCCESS;
  tasks after = unfinished(queue, true);
  if (after.empty() && !holds) return work(), CUDA_SUCCESS;
  queue.last = {std::make_shared<task>(task{std::move(after), std::move(work)})};
  append(all.held, queue.last);
  return CUDA_SUCCESS;
}

CUresult query(CUstream on) { return unfinished(find(on)).empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; }

CUresult synchronize(CUstream on) {
  if (const CUresult result = check_not_captured(find(on))) return result;
  if (const CUresult result = unsafe_call()) return result;
  return finish(unfinished(find(on))), CUDA_SUCCESS;
}

CUresult drain(CUstream on) {
  if (const CUresult result = check_not_captured(find(on))) return result;
  return finish(unfinished(find(on), true)), CUDA_SUCCESS;
}

void drain_all() { finish(std::exchange(all.held, {})); }

CUresult create_event(CUevent* made) {
  all.events[*made = reinterpret_cast<CUevent>(++all.ids)];  // NOLINT(performance-no-int-to-ptr)
  return CUDA_SUCCESS;
}

CUresult destroy_event(CUevent old) { return alive(all.events, old), all.events.erase(old), CUDA_SUCCESS; }

CUresult record(CUevent event, CUstream on) {
  alive(all.events, event) = {unfinished(find(on)), find(on).capture};
  return check_usable(find(on));
}

CUresult wait_for(CUstream on, CUevent event) {
  stream& queue = find(on);
  const auto& point = alive(all.events, event);
  if (point.capture != nullptr && !queue.is_legacy) return queue.capture = point.capture, CUDA_SUCCESS;
  append(queue.last, point.last);
  return check_not_captured(queue);
}

CUresult query_event(CUevent event) {
  if (const CUresult result = unsafe_call()) return result;
  tasks left;
  append(left, alive(all.events, event).last);
  return left.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult synchronize_event(CUevent event) {
  if (const CUresult result = unsafe_call()) return result;
  return finish(tasks(alive(all.events, event).last)), CUDA_SUCCESS;
}

CUresult begin_capture(CUstream on) {
  find(on).capture = new graph_ptr(std::make_shared<graph>(graph{{}, {}, ++all.ids}));
  return CUDA_SUCCESS;
}

CUresult end_capture(CUstream on, CUgraph* made) {
  graph_ptr* const ended = find(on).capture;
  each_stream([&](stream& one) {
    if (one.capture == ended) one.capture = nullptr;
  });
  if ((*ended)->is_invalidated) return *made = nullptr, delete ended, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  return *made = reinterpret_cast<CUgraph>(ended), CUDA_SUCCESS;
}

CUresult capture_info(CUstream on, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph) {
  const stream& queue = find(on);
  if (queue.is_legacy && find_captures(true, false)) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (queue.capture == nullptr) return CUDA_SUCCESS;
  *status = (*queue.capture)->is_invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  if (id != nullptr) *id = (*queue.capture)->id;
  if (graph != nullptr) *graph = graph_of(on);
  return CUDA_SUCCESS;
}

CUresult exchange_mode(CUstreamCaptureMode* wanted) { return std::swap(*wanted, mode), CUDA_SUCCESS; }

CUresult unsafe_call() {
  const bool is_forbidden = mode != CU_STREAM_CAPTURE_MODE_RELAXED && find_captures(false, true);
  return is_forbidden ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

CUgraph graph_of(CUstream on) { return reinterpret_cast<CUgraph>(find(on).capture); }
CUresult create_graph(CUgraph* made) {
  return *made = reinterpret_cast<CUgraph>(new graph_ptr(std::make_shared<graph>())), CUDA_SUCCESS;
}

CUresult add_node(CUgraphNode* made, CUgraph graph, std::span<const CUgraphNode> after, std::function<void()> work) {
  auto& nodes = graph_at(graph)->nodes;
  if ((after.empty() ? 0 : std::bit_cast<std::size_t>(after.back())) != nodes.size()) return CUDA_ERROR_INVALID_VALUE;
  nodes.push_back(std::move(work));
  return *made = std::bit_cast<CUgraphNode>(nodes.size()), CUDA_SUCCESS;
}

CUresult set_node(CUgraphExec graph, CUgraphNode node, std::function<void()> work) {
  graph_ptr& own = graph_at(graph);
  own = std::make_shared<struct graph>(*own);
  own->nodes.at(std::bit_cast<std::size_t>(node) - 1) = std::move(work);
  return CUDA_SUCCESS;
}

void give_to(CUgraph owner, std::shared_ptr<void> object) { graph_at(owner)->objects.push_back(std::move(object)); }
std::size_t nodes_in(CUgraph graph) { return graph_at(graph)->nodes.size(); }
CUresult destroy_graph(void* graph) { return delete &graph_at(graph), CUDA_SUCCESS; }

CUresult instantiate(CUgraphExec* made, CUgraph graph) {
  return *made = reinterpret_cast<CUgraphExec>(new graph_ptr(graph_at(graph))), CUDA_SUCCESS;
}

CUresult launch(CUgraphExec graph, CUstream on) {
  return enqueue(on, [replayed = graph_at(graph)] {
    for (const auto& node : replayed->nodes) node();
  });
}

void reset() {
  drain_all();
  if (!all.created.empty())
    all.first_handle = reinterpret_cast<char*>(all.created.rbegin()->first) - all.handles.data() + 1;
  all.created.clear();
  all.events.clear();
}

}  // namespace runner::streams
