// Evaluating data that is larger than a device's memory.
#pragma once

#include <cstdint>
#include <functional>
#include <fuselage/device.hpp>
#include <utility>

namespace fuselage {

/// How far an evaluation in chunks has come. It takes another pass wherever items depend on a total of the last.
struct progress {
  std::int64_t pass = 0;  ///< From 0.
  std::int64_t chunks_done = 0;
  std::int64_t chunks = 0;  ///< In each pass.
};

namespace detail {

struct chunking {
  device where;
  std::int64_t most_bytes;
  std::function<bool(const progress&)> report;
  std::int64_t chunk_items = 0;  ///< With 0, it follows from `most_bytes`.
};

}  // namespace detail

/// An option of `eval` and `explain`: the data passes through a device in chunks, and takes at most `most_bytes` of its
/// memory. Such an `eval` waits, and its results are on the host. `report` is called after each chunk. If it gives
/// false, `eval` throws `cancelled`.
inline detail::chunking in_chunks(device where, std::int64_t most_bytes,
                                  std::function<bool(const progress&)> report = {}) {
  return {where, most_bytes, std::move(report)};
}

}  // namespace fuselage
