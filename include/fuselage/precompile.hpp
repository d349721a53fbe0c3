// Filling the cache ahead of time.
#pragma once

#include <cstdint>
#include <fuselage/eval.hpp>
#include <string>
#include <vector>

namespace fuselage {

namespace detail {

std::int64_t precompile(const std::vector<std::string>& targets, const node_ptr* roots, std::size_t count,
                        const options& how);

}  // namespace detail

/// Puts in the disk cache the kernels that `eval` of the other arguments needs on each target, such as "sm_90" or
/// "cpu", and their variants for unaligned data. It runs nothing and needs no GPU. Gives the number of kernels.
template <class... X>
std::int64_t precompile(const std::vector<std::string>& targets, const X&... x) {
  const detail::batch<X...> work(x...);
  return detail::precompile(targets, work.roots.data(), work.count, work.how);
}

}  // namespace fuselage
