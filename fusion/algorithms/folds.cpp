#include "fusion/algorithms/folds.hpp"

#include "fusion/algorithms/lengths.hpp"

namespace fuselage::detail::fusion {

std::shared_ptr<primitive> new_reduction(const char* name, value source, value start, const function_ptr& combine) {
  auto made = new_primitive(primitives::reduce{combine, start != nullptr}, name, source->element);
  made->add_source(std::move(source), use::item);
  if (start) made->add(std::move(start), use::item);
  made->make_single();
  return made;
}

std::shared_ptr<primitive> new_scan(const char* name, scan_form form, value source, value start, value heads,
                                    const function_ptr& combine) {
  auto made = new_primitive(primitives::scan{combine, start != nullptr, form}, name, source->element);
  made->add_source(std::move(source), use::item);
  if (start) made->add(std::move(start), use::item);
  if (heads) made->add(std::move(heads), use::heads);
  infer_length(*made);
  return made;
}

}  // namespace fuselage::detail::fusion
