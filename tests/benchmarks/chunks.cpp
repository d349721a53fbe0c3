// How near an evaluation in chunks comes to the rate at which its data can reach the device.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "bench.hpp"

namespace {

/// Fills the items, and gives the pipeline's result for them.
std::int64_t fill(std::vector<int>& items) {
  std::uint32_t running = 0;
  std::int64_t expected = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = static_cast<int>(random_bits_at(static_cast<std::uint64_t>(i), 1) >> 56) - 128;
    running += std::max(items[i], 0);
    expected += static_cast<int>(running) * std::int64_t{items[i] > 0};
  }
  return expected;
}

void print_stream(const char* memory, fl::span<int> items, std::int64_t expected, std::int64_t device_bytes) {
  const auto total = items | fl::filter([](auto v) { return v > 0; }) | fl::scan(fl::plus) | fl::sum();
  const auto in_chunks = [&] {
    if (fl::eval(total, fl::in_chunks(fl::default_device(), device_bytes)).get() != expected)
      throw std::runtime_error("an evaluation in chunks gave a wrong result");
  };

  // The CPU has nothing to upload, so there the peer is the same pipeline in one piece.
  const bool is_gpu = fl::default_device().is_gpu();
  fl::vector<int> room(is_gpu ? device_bytes / 4 : 0);
  const action upload = [&] {
    for (std::int64_t done = 0; done < items.size(); done += room.size())
      fl::copy_async(items.subspan(done, room.size()), fl::span(room));
  };
  const auto us = medians_of(
      {is_gpu ? upload : [&] { total.get(); }, in_chunks}, [](const action& run) { return wall_microseconds(1, run); },
      {}, /*counted=*/3);
  const double bytes = 4.0 * static_cast<double>(items.size());
  fmt::print("{:<9} {} {:6.1f}  in chunks {:6.1f} GB/s  {:5.2f}x\n", memory, is_gpu ? "upload" : "whole",
             bytes / us[0] / 1e3, bytes / us[1] / 1e3, us[0] / us[1]);
}

}  // namespace

void print_chunks(std::int64_t size, std::int64_t device_bytes) {
  fmt::print("\nA filter, scan and sum of {} MiB, within {} MiB\n", size * 4 >> 20, device_bytes >> 20);
  std::vector<int> pageable(size);
  const std::int64_t expected = fill(pageable);
  print_stream("pageable", fl::span(pageable), expected, device_bytes);
  if (!fl::default_device().is_gpu()) return;
  fl::vector<int> pinned = fl::pinned<int>(size);
  std::ranges::copy(pageable, pinned.data());
  print_stream("pinned", pinned, expected, device_bytes);
}
