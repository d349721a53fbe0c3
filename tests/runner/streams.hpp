// The stand-in driver's streams, events and graphs. Work runs at once, unless it comes after a host function: that, and
// all that is ordered after it, runs only when the host waits for it. So a missing order always gives stale items.
// What a capture allows is as measured with CUDA 13.0. A handle that is used after its end aborts.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <span>

/// Each call of the driver holds one lock, so these take none.
namespace runner::streams {

/// Stands for the calling thread's context, which the default streams belong to.
CUcontext current_context();

CUresult create(CUstream* made, CUcontext owner, unsigned flags);
CUresult destroy(CUstream old);
CUresult context_of(CUstream on, CUcontext* to);
CUresult id_of(CUstream on, unsigned long long* to);
CUresult enqueue(CUstream on, std::function<void()> work, bool holds = false);
CUresult query(CUstream on);
CUresult synchronize(CUstream on);

/// For calls that wait, but that a capture does not forbid.
CUresult drain(CUstream on);
void drain_all();

CUresult create_event(CUevent* made);
CUresult destroy_event(CUevent old);
CUresult record(CUevent event, CUstream on);
CUresult wait_for(CUstream on, CUevent event);
CUresult query_event(CUevent event);
CUresult synchronize_event(CUevent event);

CUresult begin_capture(CUstream on);
CUresult end_capture(CUstream on, CUgraph* made);
CUresult capture_info(CUstream on, CUstreamCaptureStatus* status, cuuint64_t* id = nullptr, CUgraph* graph = nullptr);
CUresult exchange_mode(CUstreamCaptureMode* mode);

/// Fails, and invalidates every capture, if there is one and the thread's mode is not the relaxed one.
CUresult unsafe_call();

/// Null unless the stream is being captured.
CUgraph graph_of(CUstream on);

// A graph also serves as its own executable.
CUresult create_graph(CUgraph* made);
/// The nodes must form a chain.
CUresult add_node(CUgraphNode* made, CUgraph graph, std::span<const CUgraphNode> after, std::function<void()> work);
/// Launches that have yet to run keep the old one.
CUresult set_node(CUgraphExec graph, CUgraphNode node, std::function<void()> work);
void give_to(CUgraph owner, std::shared_ptr<void> object);
CUresult instantiate(CUgraphExec* made, CUgraph graph);
CUresult launch(CUgraphExec graph, CUstream on);
CUresult destroy_graph(void* graph);
std::size_t nodes_in(CUgraph graph);

/// Ends all streams and events.
void reset();

}  // namespace runner::streams
