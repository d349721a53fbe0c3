// The rows as a Thrust user would write them. The including file supplies `thrust` and the functors.
#pragma once

#include "peers.hpp"

static peers plain_calls(const arrays& data) {
  const int n = data.size;
  const thrust::device_ptr<const float> x(data.x);
  const thrust::device_ptr<const float> y(data.y);
  const thrust::device_ptr<float> out(data.out);
  const thrust::device_ptr<const unsigned char> bytes(reinterpret_cast<const unsigned char*>(data.x));
  const thrust::device_ptr<unsigned char> out_bytes(reinterpret_cast<unsigned char*>(data.out));

  const auto keep = [to = data.answers](answer given) { to->push_back(given); };

  peers rows;
  rows["saxpy"] = [=] { thrust::transform(x, x + n, y, out, saxpy()); };
  rows["map_bytes"] = [=] { thrust::transform(bytes, bytes + 4L * n, out_bytes, brighten()); };
  rows["chain4"] = [=] {
    thrust::transform(x, x + n, out, scale());
    thrust::transform(out, out + n, out, shift());
    thrust::transform(out, out + n, out, relu());
    thrust::transform(out, out + n, out, root());
  };
  rows["sum"] = [=] { keep(thrust::reduce(x, x + n)); };
  rows["argmin"] = [=] { keep(thrust::min_element(x, x + n) - x); };
  rows["stats"] = [=] {
    const auto ends = thrust::minmax_element(x, x + n);
    keep(ends.second - ends.first);
    keep(thrust::reduce(x, x + n));
    keep(thrust::transform_reduce(x, x + n, square(), 0.0F, thrust::plus<>()));
  };

  const thrust::device_ptr<const int> keys(data.keys);
  const thrust::device_ptr<float> spare(data.spare);
  const thrust::device_ptr<int> heads(data.heads);
  rows["scan"] = [=] { thrust::inclusive_scan(x, x + n, out); };
  rows["copy_if"] = [=] { keep(thrust::copy_if(x, x + n, out, positive()) - out); };
  rows["filter_scan"] = [=] {
    const auto end = thrust::copy_if(x, x + n, spare, positive());
    thrust::transform(spare, end, spare, square());
    thrust::inclusive_scan(spare, end, out);
  };
  rows["drawdown"] = [=] {
    thrust::inclusive_scan(x, x + n, spare);
    thrust::inclusive_scan(spare, spare + n, out, larger());
    thrust::transform(out, out + n, spare, out, thrust::minus<>());
    keep(thrust::reduce(out, out + n, 0.0F, larger()));
  };
  rows["unique"] = [=] { keep(thrust::unique_copy(keys, keys + n, heads) - heads); };
  rows["reduce_by_key"] = [=] { keep(thrust::reduce_by_key(keys, keys + n, x, heads, out).second - out); };
  rows["best_group"] = [=] {
    keep(thrust::max_element(out, thrust::reduce_by_key(keys, keys + n, x, heads, out).second) - out);
  };
  rows["scan_by_key"] = [=] { thrust::inclusive_scan_by_key(keys, keys + n, x, out); };
  rows["softmax"] = [=] {
    const thrust::counting_iterator<int> indices(0);
    const auto row = thrust::make_transform_iterator(indices, row_of<softmax_width>());
    const auto totals = spare + n / softmax_width;
    const shifted_exp<softmax_width> exps{data.x, data.spare};
    thrust::reduce_by_key(row, row + n, x, heads, spare, thrust::equal_to<>(), larger());
    thrust::reduce_by_key(row, row + n, thrust::make_transform_iterator(indices, exps), heads, totals);
    thrust::transform(indices, indices + n, out, normalised<softmax_width>{exps, totals.get()});
  };
  rows["stencil7"] = [=, c = x + stencil_plane] {
    const auto taps = thrust::make_zip_iterator(c - 1, c + 1, c - stencil_row, c + stencil_row, c - stencil_plane,
                                                c + stencil_plane, c);
    thrust::transform(taps, taps + (n - 2 * stencil_plane), out + stencil_plane, seven_taps());
  };

  // These are in no pipeline's table. They show the algorithms that work in place or through indices.
  const auto reversed = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), from_end{n - 1});
  rows["for_each"] = [=] { thrust::for_each(out, out + n, halve()); };
  rows["transform_if"] = [=] { thrust::transform_if(x, x + n, out, scale(), positive()); };
  rows["gather"] = [=] { thrust::gather(keys, keys + n, x, out); };
  rows["scatter"] = [=] { thrust::scatter(x, x + n, reversed, out); };
  rows["reverse"] = [=] { thrust::reverse(out, out + n); };
  rows["remove_if"] = [=] { keep(thrust::remove_if(out, out + n, positive()) - out); };
  rows["partition"] = [=] { keep(thrust::stable_partition(out, out + n, positive()) - out); };
  rows["partition_copy"] = [=] { keep(thrust::partition_copy(x, x + n, out, spare, positive()).first - out); };
  return rows;
}
