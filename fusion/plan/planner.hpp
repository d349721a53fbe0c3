// From a request to a program. planner.cpp lists the passes.
#pragma once

#include "fusion/algorithms/dataflow.hpp"
#include "fusion/graph/request.hpp"
#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

/// A program, with what reports on it need: its primitives, and the values of the call that it was planned for.
class compilation {
 public:
  /// With `supposed` answers to its first choices by size, it is only fit to be compiled, and not to be run.
  compilation(request& given, const target& on, std::vector<bool> supposed = {});

  const module& stages() const { return stages_; }
  const dataflow& primitives() const { return graph_; }
  std::int64_t value_of(size given) const {
    return given.is_constant() ? given.number() : static_cast<std::int64_t>(sizes_.values()[given.number()]);
  }
  const std::vector<bool>& choices() const { return sizes_.choices(); }
  program& result() { return program_; }
  const program& result() const { return program_; }

 private:
  size_table sizes_;
  module stages_;
  dataflow graph_;
  program program_;
};

}  // namespace fuselage::detail::fusion
