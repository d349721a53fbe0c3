// Stages on tensors of random shapes, which are read and written with random strides.
#pragma once

#include "../host_arrays.hpp"
#include "pipeline.hpp"

namespace random_graph {

/// `k` has too few values to choose strides and stencils, so the first item joins it in the seed. That item seldom
/// depends on the input's size, so most sizes still share their kernels.
template <class T>
std::mt19937 choices_for(const step<T>& x) {
  return std::mt19937(x.k + 10 * (x.items.empty() ? 0 : x.items.front()));
}

template <class Options>
auto one_of(const Options& options, std::mt19937& bits) {
  return options[bits() % options.size()];
}

/// A shape of at most `size` items. One of its last `rank` axes takes all that the others leave.
inline arrays::triple random_extents(std::int64_t size, int rank, std::mt19937& bits) {
  constexpr std::array usual{1, 2, 3, 4, 7, 12, 16, 20, 33, 48, 64, 121, 129, 132, 257, 272, 1025};
  arrays::triple extents{1, 1, 1};
  const auto longest = static_cast<int>(2 - bits() % rank);
  for (int axis = 2; axis >= 3 - rank; --axis) {
    if (axis == longest) continue;
    extents[axis] = std::clamp<std::int64_t>(one_of(usual, bits), 1, std::max<std::int64_t>(size / 3, 1));
    size /= extents[axis];
  }
  extents[longest] = bits() % 2 == 0 && size > 16 ? size / 16 * 16 : size;
  return extents;
}

/// Pitched, reversed, with gaps, or with the axes in another order. An input may also repeat its items.
inline arrays::layout_rule random_layout_rule(bool is_input, std::mt19937& bits) {
  arrays::layout_rule rule;
  if (bits() % 3 == 0) std::shuffle(rule.order.begin(), rule.order.end(), bits);
  for (std::int64_t& each : rule.steps) each = one_of(std::array{1, 1, 1, 1, 1, -1, -1, 2, is_input ? 0 : -2}, bits);
  rule.pitch_multiple = one_of(std::array{1, 1, 4, 16}, bits);
  rule.padding = one_of(std::array{0, 0, 1, 4}, bits);
  rule.margin = one_of(std::array{0, 0, 1, 4}, bits);
  return rule;
}

/// A tensor, and the words that it should give.
template <class T>
struct cube {
  fl::tensor_expr<T, 3> lazy;
  arrays::host_array<word> host;
};

/// Stores `x` with random strides, checks that the gaps are untouched, and gives a dense copy of what was stored.
template <class T>
fl::vector<T> stored_with_strides(const cube<T>& x, std::mt19937& bits) {
  const arrays::layout place(x.host.extents, random_layout_rule(false, bits));
  const words before = tabulated(place.buffer_size, [](auto i) { return i * 7 & word_mask<T>; });
  fl::vector<T> buffer(items_of<T>(before));
  fl::eval(x.lazy | fl::store(place.span_in<3>(buffer)));
  fl::wait();  // An earlier stage's bad index is reported here.
  const words got = words_of<T>(buffer);
  const std::int64_t wrong_at = first_difference(got, place.written(before, x.host.items));
  REQUIRE(wrong_at == -1);
  return fl::vector<T>(items_of<T>(place.read(got)));
}

/// Takes the sequence as a tensor with `rank` axes after leading extents of 1, applies `change`, and flattens the
/// result. At random, the tensor is read from strided memory or fused with earlier stages, and likewise written.
template <class T>
void on_random_tensor(step<T>& x, int rank, std::mt19937& bits, const std::function<void(cube<T>&)>& change) {
  const bool reads_strides = bits() % 2 == 0;
  const bool writes_strides = bits() % 2 == 0;
  const arrays::triple extents = random_extents(x.size(), rank, bits);
  const std::int64_t size = arrays::items_in(extents);
  cube<T> made{x.lazy | fl::slice(0, size) | fl::reshape(arrays::shape_of<3>(extents)),
               {extents, {x.items.begin(), x.items.begin() + size}}};
  fl::vector<T> buffer;
  if (reads_strides) {
    const arrays::layout place(extents, random_layout_rule(true, bits));
    const words gaps(place.buffer_size, x.k);
    buffer = made.lazy | fl::flatten();
    buffer = fl::vector<T>(items_of<T>(place.written(gaps, words_of<T>(buffer))));
    made = {place.span_in<3>(buffer), {extents, place.read(place.written(gaps, made.host.items))}};
  }
  change(made);
  for (word& item : made.host.items) item &= word_mask<T>;
  x.lazy = made.lazy | fl::flatten();
  if (writes_strides) {
    x.lazy = stored_with_strides(made, bits);
  } else if (reads_strides) {
    x.lazy = fl::eval(x.lazy);  // The buffer does not outlive this stage.
  }
  x.items = std::move(made.host.items);
}

template <class T>
void apply_random_permutation(step<T>& x) {
  std::mt19937 bits = choices_for(x);
  std::array order{0, 1, 2};
  std::shuffle(order.begin(), order.end(), bits);
  on_random_tensor<T>(x, one_of(std::array{2, 3}, bits), bits, [&](cube<T>& c) {
    c = {c.lazy | fl::permute(order[0], order[1], order[2]), arrays::permuted(c.host, order)};
  });
}

/// A scan or a reduction that does not commute, along any axis.
template <class T>
void apply_random_fold(step<T>& x) {
  std::mt19937 bits = choices_for(x);
  const int rank = one_of(std::array{2, 3}, bits);
  const auto axis = static_cast<int>(2 - bits() % rank);
  const bool is_scan = bits() % 2 == 0;
  on_random_tensor<T>(x, rank, bits, [&](cube<T>& c) {
    c.lazy = is_scan ? c.lazy | fl::along(axis, fl::scan(composition<T>{}))
                     : c.lazy | fl::along(axis, fl::reduce(x.k_item(), composition<T>{})) | fl::new_axis(axis);
    c.host = arrays::along_on_host<word>(c.host, axis, is_scan ? c.host.extents[axis] : 1, [&](words line) {
      if (!is_scan) return words{std::accumulate(line.begin(), line.end(), x.k, compose_words<T>{})};
      scan_runs(line, compose_words<T>{});
      return line;
    });
  });
}

/// Three taps, up to 4 items away in each of the last `rank` axes. Most stencils reach less far, as real ones do.
inline arrays::stencil<3> random_stencil(int rank, std::mt19937& bits) {
  arrays::stencil<3> made{static_cast<arrays::edge>(bits() % 4), {}};
  for (int axis = 3 - rank; axis < 3; ++axis) {
    const int reach = one_of(std::array{0, 1, 1, 1, 2, 4}, bits);
    for (arrays::triple& offset : made.offsets) offset[axis] = static_cast<int>(bits() % (2 * reach + 1)) - reach;
  }
  return made;
}

/// Two to five stencils. Each may be followed by a map, and may be added to its own source or to the chain's.
template <class T, std::size_t N>
void apply_chain(cube<T>& c, std::mt19937 bits) {
  const auto scramble_word = [](const auto& w) { return (w ^ (w >> 3U)) + 1U; };
  const auto scramble = [=](const auto& item) { return to_item<T>{}(scramble_word(to_word<T>{}(item))); };
  struct stage_result {
    fl::tensor_expr<T, N> lazy;
    arrays::host_array<word> host;
  };
  const stage_result first{c.lazy | fl::reshape(arrays::shape_of<N>(c.host.extents)), c.host};
  stage_result last = first;
  for (auto stages = 2 + bits() % 4; stages > 0; --stages) {
    const arrays::stencil<3> taps = random_stencil(N, bits);
    const word fill = bits() % 200;
    stage_result next{arrays::lazy_stencil(last.lazy, taps, to_item<T>{}(fill), composition<T>{}),
                      arrays::stencil_on_host(last.host, taps, fill, compose_words<T>{})};
    words& items = next.host.items;
    if (bits() % 2 == 0) {
      next.lazy = next.lazy | fl::map(scramble);
      for (word& item : items) item = scramble_word(item) & word_mask<T>;
    }
    const stage_result& source = bits() % 3 == 0 ? first : last;
    if (bits() % 2 == 0 && source.host.extents == next.host.extents) {
      next.lazy = fl::zip(source.lazy, next.lazy) | fl::map(add<T>{});
      for (std::size_t i = 0; i < items.size(); ++i) items[i] = (items[i] + source.host.items[i]) & word_mask<T>;
    }
    last = std::move(next);
  }
  c = {last.lazy | fl::reshape(arrays::shape_of<3>(last.host.extents)), std::move(last.host)};
}

template <class T>
void apply_random_chain(step<T>& x) {
  std::mt19937 bits = choices_for(x);
  const int rank = one_of(std::array{1, 2, 2, 3}, bits);
  const std::mt19937 chain_bits(bits());
  const std::array by_rank{apply_chain<T, 1>, apply_chain<T, 2>, apply_chain<T, 3>};
  on_random_tensor<T>(x, rank, bits, [&](cube<T>& c) { by_rank[rank - 1](c, chain_bits); });
}

}  // namespace random_graph
