// The sorts, merges and histogram as a Thrust user would write them. The including file supplies `thrust` and the
// functors.
#pragma once

#include "ordering_peers.hpp"

static peers plain_calls(const ordering_arrays& data, int* kept) {
  const int n = data.size;
  const thrust::device_ptr<const unsigned> a(data.source);
  const thrust::device_ptr<const unsigned> b = a + n / 2;
  const thrust::device_ptr<unsigned> keys(data.keys);
  const thrust::device_ptr<unsigned> values(data.values);

  peers rows;
  rows["histogram"] = [=, x = thrust::device_ptr<const float>(data.x), bins = thrust::counting_iterator<unsigned>(0)] {
    thrust::transform(x, x + n, values, bin_of{histogram_bins});
    thrust::sort(values, values + n);
    thrust::upper_bound(values, values + n, bins, bins + histogram_bins, keys);
    thrust::adjacent_difference(keys, keys + histogram_bins, keys);
  };
  rows["sort_32m"] = [=] { thrust::sort(keys, keys + n / 8); };
  rows["sort"] = rows["sort_narrow"] = [=] { thrust::sort(keys, keys + n); };
  rows["sort_by_key"] = [=] { thrust::stable_sort_by_key(keys, keys + n, values); };
  rows["sort_compare"] = [=] { thrust::stable_sort(keys, keys + n, by_low_bits()); };
  rows["merge"] = [=] { thrust::merge(a, b, b, a + n, keys); };
  rows["set_union"] = [=] { *kept = thrust::set_union(a, b, b, a + n, keys) - keys; };
  rows["set_intersection"] = [=] { *kept = thrust::set_intersection(a, b, b, a + n, keys) - keys; };
  rows["set_difference"] = [=] { *kept = thrust::set_difference(a, b, b, a + n, keys) - keys; };
  rows["set_symmetric"] = [=] { *kept = thrust::set_symmetric_difference(a, b, b, a + n, keys) - keys; };
  rows["top_100"] = [=] { thrust::sort(keys, keys + n, thrust::greater<unsigned>()); };
  return rows;
}
