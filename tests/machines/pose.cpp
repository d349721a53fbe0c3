// Runs the samples on the stand-in driver, which enforces the limits of the architecture that the argument gives.
#include <iostream>

#include "samples.hpp"
#include "tests/runner/driver.hpp"

int main(int, char** words) try {
  runner::settings().architecture = std::stoi(words[1]);
  return count_wrong(skeleton_samples()) + count_wrong(large_element_samples());
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
