// Lays statements out in C++ blocks. A value that outlives its block is declared before it.
#pragma once

#include <cstdint>
#include <vector>

#include "fusion/scalar/code.hpp"

namespace fuselage::detail::fusion {

struct step {
  enum : std::uint8_t { declare, open, run, close } action;
  value_id id;  ///< A statement; for `open` and `close`, a region.
};

/// Leaves out atoms and dead statements.
std::vector<step> arrange_in_blocks(const code& statements);

}  // namespace fuselage::detail::fusion
