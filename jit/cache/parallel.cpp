#include "jit/cache/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <vector>

#include "jit/cache/build_guard.hpp"

namespace fuselage::detail::jit {

void build_side_by_side(std::size_t count, const std::function<void(std::size_t)>& build) {
  const build_guard building;
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> taken = 0;
  const auto work = [&] {
    const build_guard helping(&building);
    for (std::size_t k = 0; (k = taken++) < count;) {
      try {
        build(k);
      } catch (...) {
        failures[k] = std::current_exception();
        taken = count;
      }
    }
  };
  {
    std::vector<std::future<void>> helpers;
    const auto threads = std::min<std::size_t>({count, static_cast<std::size_t>(omp_get_num_procs()), 64});
    while (helpers.size() + 1 < threads) helpers.push_back(std::async(work));
    work();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace fuselage::detail::jit
