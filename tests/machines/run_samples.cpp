// Runs the samples on the default device. With the argument `large`, also those with large elements.
#include <iostream>

#include "samples.hpp"

int main(int count, char**) try {
  return count_wrong(skeleton_samples()) + (count > 1 ? count_wrong(large_element_samples()) : 0);
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
