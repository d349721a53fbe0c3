// Runs another program, with no shell between.
#pragma once

#include <string>
#include <vector>

namespace fuselage::detail::jit::host {

struct process_result {
  bool succeeded;
  std::string output;  ///< Both streams.
};

/// Searches PATH. Throws std::system_error if the program cannot be started.
process_result run_process(std::vector<std::string> command);

}  // namespace fuselage::detail::jit::host
