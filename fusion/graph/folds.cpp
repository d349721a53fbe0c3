// The nodes of reductions, scans, sliding windows, filters and the stages on runs of keys.
#include <fmt/core.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/node.hpp"

namespace fuselage::detail {

node_ptr make_filter(const char* name, node_ptr operand, node_ptr flags) {
  fusion::draft<fusion::stages::filter> made(name, operand->element);
  made->add(std::move(operand), fusion::use::item);
  made->add(std::move(flags), fusion::use::item);
  made->infer_domain();
  made->over.dynamic = made.get();
  return made;
}

node_ptr make_with_previous(const char* name, const layout* element, node_ptr operand, const function_ptr& f) {
  fusion::draft<fusion::stages::with_previous> made(name, element);
  made->add(std::move(operand), fusion::use::item);
  made.stage().f = made->adopt(f);
  made->effects |= f->has_kept_call();
  made->infer_domain();
  return made;
}

node_ptr make_adjacent(const layout* element, node_ptr operand, const function_ptr& f) {
  fusion::draft<fusion::stages::adjacent> made("adjacent", element);
  made->resize(operand->over, std::max<std::int64_t>(operand->over.length() - 1, 0));
  made->add(std::move(operand), fusion::use::item);
  made.stage().f = made->adopt(f);
  made->effects |= f->has_kept_call();
  return made;
}

node_ptr make_reduction(const char* name, node_ptr operand, node_ptr start, const function_ptr& combine,
                        const function_ptr& any_order, std::optional<std::uint64_t> identity) {
  if (start) refuse_row("a start value that comes from the row", *start);
  fusion::draft<fusion::stages::reduce> made(name, operand->element,
                                             {{}, {}, start != nullptr, identity.has_value(), identity.value_or(0)});
  made->add(std::move(operand), fusion::use::item);
  if (start) made->add(std::move(start), fusion::use::item);
  made.stage().combine = made->adopt(combine);
  made.stage().any_order = made->adopt(any_order);
  made->shape = rank::scalar;
  return made;
}

node_ptr fusion::make_partial_reduction(const char* name, node_ptr operand, const function_ptr& combine,
                                        const function_ptr& any_order) {
  const auto made =
      std::const_pointer_cast<node>(make_reduction(name, std::move(operand), nullptr, combine, any_order));
  std::get<stages::reduce>(made->op).is_partial = true;
  return made;
}

node_ptr make_scan(const char* name, scan_form form, node_ptr operand, node_ptr start, node_ptr heads,
                   const function_ptr& combine) {
  fusion::draft<fusion::stages::scan> made(name, operand->element, {{}, form, start != nullptr, heads != nullptr});
  made->add(std::move(operand), fusion::use::item);
  if (start) made->add(std::move(start), fusion::use::item);
  if (heads) {
    refuse_row(name, *made);
    made->add(std::move(heads), fusion::use::heads);
  }
  made.stage().combine = made->adopt(combine);
  made->infer_domain();
  return made;
}

node_ptr make_keyed_reduction(const layout* element, node_ptr keys, node_ptr items, const function_ptr& starts_run,
                              const function_ptr& combine, bool equal_keys_are_identical) {
  fusion::draft<fusion::stages::reduce_by_key> made("reduce_by_key", element, {{}, {}, equal_keys_are_identical});
  made->add(std::move(keys), fusion::use::item);
  made->add(std::move(items), fusion::use::item);
  made.stage().starts_run = made->adopt(starts_run);
  made.stage().combine = made->adopt(combine);
  made->effects |= starts_run->has_kept_call();
  made->infer_domain();
  made->over.dynamic = made.get();
  return made;
}

node_ptr make_sliding(node_ptr items, std::int64_t width, const function_ptr& combine) {
  if (width < 1) throw error(fmt::format("a sliding window's width is {}. Give a positive one.", width));
  if (has_dynamic_length(*items)) refuse_row("sliding", *items);
  fusion::draft<fusion::stages::sliding> made("sliding", items->element);
  made->resize(items->over, std::max<std::int64_t>(length_of(*items) - (width - 1), 0));
  made->add(std::move(items), fusion::use::item);
  made.stage() = {made->adopt(combine), width};
  return made->row != nullptr && length_of(*made) == 0 ? fusion::no_items_like(*made) : made;
}

}  // namespace fuselage::detail
