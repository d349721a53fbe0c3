// A radix sort's tile orders itself again by ballots if its atomics were served out of order. The stand-in driver
// serves them so, but no GPU has been seen to. So on a GPU, this has every tile fail its check.
#include <atomic>
#include <cstdlib>

#include "jit/cuda/nvrtc.hpp"
#include "jit/files.hpp"
#include "tests/suite/checks.hpp"

namespace fuselage::detail::jit::cuda {

nvrtc_output run_real_nvrtc(const std::string& source, const std::vector<std::string>& options,
                            const std::string& file);

std::atomic<int> changed_sources = 0;

nvrtc_output run_nvrtc(const std::string& source, const std::vector<std::string>& options, const std::string& file) {
  const std::string check = "!is_in_order(count)";
  const std::size_t at = source.find(check);
  if (at == std::string::npos) return run_real_nvrtc(source, options, file);
  ++changed_sources;
  return run_real_nvrtc(std::string(source).replace(at, check.size(), "true"), options, file);
}

}  // namespace fuselage::detail::jit::cuda

TEST_CASE("a tile that cannot trust its ranks is ordered again") {
  const fuselage::detail::jit::private_folder cache;
  setenv("FUSELAGE_CACHE_DIR", (cache / "kernels").c_str(), 1);

  std::vector<std::pair<int, int>> items;
  for (const int key : random_items(40'001, 0, 0xffff)) items.emplace_back(key & 0xf0f0, items.size());
  const fl::vector<std::pair<int, int>> sorted =
      fl::vector<std::pair<int, int>>(items) | fl::sort_by([](auto key, auto) { return key; });
  std::sort(items.begin(), items.end());
  CHECK(first_difference(sorted.to_host(), items) == -1);
  CHECK(fuselage::detail::jit::cuda::changed_sources == 2);  // One kernel, in its two specialisations.
}
