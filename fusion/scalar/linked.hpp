// A functor that nvcc compiled, and one way to call it. See <fuselage/detail/linked_function.hpp>.
#pragma once

#include <atomic>
#include <fuselage/detail/linked_function.hpp>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "fusion/scalar/source_text.hpp"

namespace fuselage::detail {

namespace fusion {

/// What a function does with one of its cells. As first made, it allows for anything.
struct cell_use {
  bool is_read = true;
  bool is_read_conditionally = true;
  bool is_written = true;
  /// Whether a copy would not do: its address is used, or it is written only in part or only sometimes.
  bool needs_address = true;
};

/// Likewise for all that it does.
struct linked_use {
  std::vector<cell_use> cells;
  bool reads_memory = true;  ///< Beside its cells.
  bool has_effects = true;   ///< Beside its cells and its result.
  bool multiplies = true;    ///< Whether it has a product of floats that could be contracted with a later sum.

  bool is_pure() const { return !reads_memory && !has_effects; }
};

/// How a kernel gives a cell to the function.
struct cell_passing {
  bool by_address = false;   ///< One value: the item's address. Otherwise the cell is a copy.
  bool is_given = false;     ///< The copy's leaves are passed.
  bool is_returned = false;  ///< They follow the result's leaves.

  friend auto operator<=>(const cell_passing&,
                          const cell_passing&) = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// Its `element` lists the leaves that come back.
struct linked_signature : call_signature {
  const linked_function* function;
  std::vector<cell_passing> cells;
};

/// Null for a source functor.
inline const linked_signature* linked_of(const callee& called) {
  return called.text->form == text_form::linked ? static_cast<const linked_signature*>(called.signature) : nullptr;
}

}  // namespace fusion

struct linked_function : linked_description {
  enum class host_code : std::uint8_t { unknown, present, absent };

  std::string title;                           ///< For people.
  std::vector<std::string_view> fat_binaries;  ///< All that its device code needs.
  text_ptr text;                               ///< Has no text. Its key covers those.
  fusion::linked_use use;

  mutable std::atomic<host_code> host = host_code::unknown;
  mutable std::mutex lock;
  mutable std::map<std::vector<fusion::cell_passing>, fusion::linked_signature> signatures;
};

}  // namespace fuselage::detail
