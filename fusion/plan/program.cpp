#include "fusion/plan/program.hpp"

#include <algorithm>

#include "fusion/graph/types.hpp"

namespace fuselage::detail::fusion {

std::uint32_t argument::size() const { return of == type::none ? sizeof(void*) : size_of(of); }

bool section::empty() const {
  return std::all_of(statements.begin(), statements.end(), [](const statement& s) { return s.code == op::nothing; });
}

}  // namespace fuselage::detail::fusion
