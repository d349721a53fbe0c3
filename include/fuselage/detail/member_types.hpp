// The types of a source functor's data members, which tell a kernel what the names in its text mean. The compiler finds
// them by converting placeholders into the members, or into the constructor's parameters, in code that never runs.
#pragma once

#include <cstdlib>
#include <fuselage/detail/type_tree.hpp>
#include <utility>
#include <vector>

namespace fuselage::detail {

template <class F>
type_list& member_types() {
  static auto& found = *new type_list;
  return found;
}

template <class F, class T>
inline const bool is_member_type = (member_types<F>().push_back(tree_of<T>), true);

template <class F, std::size_t Position>
struct any_member {
  template <class T>
  requires(!std::is_same_v<T, F>) operator T() && {
    static_cast<void>(is_member_type<F, T>);
    std::abort();
  }
};

/// Only a constructor template takes this, and its body would not compile with a placeholder.
struct no_member {};

template <class F, std::size_t Odd, std::size_t... I>
concept deduces_parameter = std::is_constructible_v<F, std::conditional_t<I == Odd, no_member, any_member<F, I>>...>;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"

template <class F, std::size_t... I>
void note_member_types(std::index_sequence<I...>) {
  if constexpr (requires { F{any_member<F, I>{}...}; }) {
    if constexpr (std::is_aggregate_v<F> || !(deduces_parameter<F, I, I...> || ...)) {
      if (false) static_cast<void>(F{any_member<F, I>{}...});
    }
  } else if constexpr (sizeof...(I) > 1) {
    note_member_types<F>(std::make_index_sequence<sizeof...(I) - 1>{});
  }
}

#pragma GCC diagnostic pop

/// Those of the first 16 members, at most.
template <class F>
const type_list& find_member_types() {
  if constexpr (!std::is_empty_v<F> && std::is_trivially_copy_constructible_v<F>)
    note_member_types<F>(std::make_index_sequence<16>{});
  return member_types<F>();
}

}  // namespace fuselage::detail
