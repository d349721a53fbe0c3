// Runs another program, with no shell between.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace fuselage::detail::jit::host {

struct process_result {
  bool succeeded;
  bool timed_out;
  std::string output;  ///< Both streams.
};

/// Searches PATH. Throws std::system_error if the program cannot be started.
/// After `limit`, unless that is 0, the program is killed with all that it has started.
process_result run_process(std::vector<std::string> command, std::chrono::seconds limit = {});

}  // namespace fuselage::detail::jit::host
