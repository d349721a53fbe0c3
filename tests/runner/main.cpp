// Runs the cases on the stand-in driver, whose machine has as many GPUs as GPUS says.
#define DOCTEST_CONFIG_IMPLEMENT
#include "tests/runner/driver.hpp"
#include "tests/suite/checks.hpp"

int main(int count, char** words) {
  runner::settings().gpus = static_cast<int>(setting("GPUS", 1));
  return doctest::Context(count, words).run();
}
