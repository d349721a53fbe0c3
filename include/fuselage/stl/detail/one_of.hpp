// Items that come from one of two types. A common type could lose values, so each keeps its own until it is written.
#pragma once

#include <fuselage/stl/iterators/sources.hpp>

namespace fuselage::stl::detail {

/// Holds the A if its flag is set, and else the B.
template <class A, class B>
using one_of = std::tuple<bool, A, B>;

/// Inside a functor, calls `visit` with whichever `item` holds.
template <class Item, class Visit>
auto visit_held(const Item& item, const Visit& visit) {
  return fl::branch(
      std::get<0>(item), [&] { return visit(std::get<1>(item)); }, [&] { return visit(std::get<2>(item)); });
}

template <class Out>
struct one_of_place : proxy_base<void, true> {
  const Out& out;
  position at;

  const one_of_place& operator=(const auto& item) const {  // NOLINT(misc-unconventional-assign-operator)
    detail::visit_held(item, [&](const auto& own) { detail::assign(dissolve::place(out, at), own); });
    return *this;
  }
};

/// Takes `one_of`s in a kernel, and writes to `Out` what they hold.
template <class Out>
class one_of_output : public adaptor<one_of_output<Out>, Out, void, ignored<false>, nature_of<Out>()> {
 public:
  explicit one_of_output(Out out) : one_of_output::adaptor(std::move(out)) {}

 private:
  friend dissolve;

  auto place(const position& i) const { return one_of_place<Out>{{}, this->base(), i}; }
  auto sinks(std::int64_t size, view_extent extent) const { return dissolve::sinks(this->base(), size, extent); }
  auto for_sinks(const auto& item) const {
    return detail::visit_held(item, [&](const auto& own) { return dissolve::for_sinks(this->base(), own); });
  }
};

}  // namespace fuselage::stl::detail
