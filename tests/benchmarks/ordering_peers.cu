#include <cstdint>
#include <cub/cub.cuh>

#include "plain_ordering_peers.cpp"  // The same calls, here for the GPU.
#include "scratch.cuh"

template <class T>
action cub_sort(const T* in, T* out, int size) {
  return [=] { check(cub::DeviceRadixSort::SortKeys(scratch(), scratch_bytes, in, out, size)); };
}

template action cub_sort(const std::uint8_t*, std::uint8_t*, int);
template action cub_sort(const std::uint32_t*, std::uint32_t*, int);
template action cub_sort(const std::uint64_t*, std::uint64_t*, int);

// CUB has no set operations, so Thrust's stand.
peers tuned_ordering_peers(const ordering_arrays& data, int* kept) {
  peers rows = plain_ordering_peers(data, kept);
  rows["histogram"] = [=] {
    check(cub::DeviceHistogram::HistogramEven(scratch(), scratch_bytes, data.x, data.keys, histogram_bins + 1, -1.0F,
                                              1.0F, data.size));
  };
  rows["sort_32m"] = cub_sort(data.source, data.keys, data.size / 8);
  rows["sort"] = rows["sort_narrow"] = cub_sort(data.source, data.keys, data.size);
  rows["sort_by_key"] = [=] {
    check(cub::DeviceRadixSort::SortPairs(scratch(), scratch_bytes, data.source, data.keys, data.payload, data.values,
                                          data.size));
  };
  rows["sort_compare"] = [=] {
    check(cub::DeviceMergeSort::StableSortKeys(scratch(), scratch_bytes, data.keys, data.size, by_low_bits()));
  };
  rows["merge"] = [=, half = data.size / 2] {
    check(
        cub::DeviceMerge::MergeKeys(scratch(), scratch_bytes, data.source, half, data.source + half, half, data.keys));
  };
  rows["top_100"] = [=] {
    check(cub::DeviceRadixSort::SortKeysDescending(scratch(), scratch_bytes, data.source, data.keys, data.size));
  };
  return rows;
}
