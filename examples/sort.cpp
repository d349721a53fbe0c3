// Sorts 32 million random keys, checks them, and gives the rate.
#include <chrono>
#include <cstdint>
#include <fuselage/fuselage.hpp>
#include <iostream>

namespace fl = fuselage;

int main() try {
  const fl::vector<std::uint32_t> keys = fl::random::bits<std::uint32_t>(32 << 20, /*seed=*/1);
  fl::vector<std::uint32_t> sorted = keys | fl::sort();
  fl::wait();

  // The kernel is now compiled.
  const auto start = std::chrono::steady_clock::now();
  sorted = keys | fl::sort();
  fl::wait();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  const auto descents = sorted | fl::adjacent(fl::greater) | fl::sum();
  const bool is_right = descents.get() == 0 && (sorted | fl::sum()).get() == (keys | fl::sum()).get();
  std::cout << (is_right ? "Sorted " : "Failed to sort ") << keys.size() << " keys on " << fl::default_device().name()
            << ", at " << static_cast<double>(keys.size()) / time.count() / 1e6 << " million a second\n";
  return is_right ? 0 : 1;
} catch (const fl::error& failure) {
  std::cerr << "sort: " << failure.what() << '\n';
  return 1;
}
