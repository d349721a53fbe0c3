// Runs this folder's cases on the stand-in driver. With --no-pools, its GPU has no memory pools.
#define DOCTEST_CONFIG_IMPLEMENT
#include "calls.hpp"
#include "tests/runner/driver.hpp"

void reset_gpu() { must(CU(cuDevicePrimaryCtxReset, 11000)(0)); }

int main(int count, char** words) {
  runner::settings().has_memory_pools = std::count(words, words + count, std::string("--no-pools")) == 0;
  set_device(0);
  return doctest::Context(count, words).run();
}
