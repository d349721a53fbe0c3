// What `begin()` and `end()` of an `fl::expr` give.
#pragma once

#include <fuselage/stages.hpp>
#include <fuselage/stl/detail/adaptor.hpp>

namespace fuselage::stl::detail {

template <class T>
class expr_iterator : public adaptor<expr_iterator<T>, std::ptrdiff_t, T, T, in_device | indirect> {
 public:
  expr_iterator() = default;
  expr_iterator(const expr<T>& items, std::int64_t index) : expr_iterator::adaptor(index), items_(items) {}

  /// Evaluates the item, and waits.
  T operator*() const { return range(1).to_host()[0]; }

 private:
  friend dissolve;

  auto place(const position& i) const { return load<T>(trace_table(access::node(*items_)), this->base() + i, true); }
  expr<T> range(std::int64_t size) const {
    const node_ptr all = access::node(*items_);
    const bool is_whole = this->base() == 0 && !has_dynamic_length(*all) && size == length_of(*all);
    return is_whole ? *items_ : *items_ | slice(this->base(), this->base() + size);
  }

  std::optional<expr<T>> items_;
};

}  // namespace fuselage::stl::detail
