#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>
#include <fuselage/device.hpp>
#include <string_view>

int main(int count, char** words) {
  constexpr int skipped = 77;
  const char* wanted = std::getenv("FUSELAGE_DEVICE");
  if (wanted != nullptr && std::string_view(wanted) == "gpu" && fuselage::gpu_count() == 0) return skipped;
  return doctest::Context(count, words).run();
}
