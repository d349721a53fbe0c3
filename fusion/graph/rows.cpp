// The nodes of `per_row` and `per_segment`. The user's pipeline is built on a node that stands for any one row.
#include <fmt/core.h>

#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/axes.hpp"

namespace fuselage::detail {
namespace {

std::shared_ptr<node> new_row(node_ptr items, std::int64_t width, std::int64_t stride = 1) {
  fusion::draft<fusion::stages::row> made("row", items->element, {width, stride});
  refuse_row("another per_row or per_segment", *items);
  made->add(std::move(items), fusion::use::table);
  made->over = {width};
  made->row = made.get();
  return made;
}

}  // namespace

node_ptr make_row(node_ptr items, std::int64_t width) {
  if (width < 1) throw error(fmt::format("a row's width is {}. Give a positive one.", width));
  const fusion::domain all = items->over;
  node_ptr made = new_row(std::move(items), width);
  if (all.dynamic == nullptr && all.length() % width != 0) fusion::refuse_partial_row(all.length(), width);
  return made;
}

node_ptr fusion::make_column(node_ptr items, std::int64_t height, std::int64_t stride) {
  return new_row(std::move(items), height, stride);
}

node_ptr make_segment(node_ptr items, node_ptr offsets) {
  if (offsets->over.length() == 0)
    throw error("per_segment is given no offsets. Give one more than there are segments.");
  refuse_row("another per_row or per_segment", *offsets);
  const auto made = new_row(std::move(items), fusion::max_length);
  made->add(std::move(offsets), fusion::use::table);
  made->over.dynamic = made.get();
  return made;
}

node_ptr make_all_rows(const node_ptr& row, node_ptr result) {
  if (result->row == nullptr && result->shape == rank::sequence && result->over == fusion::domain{0}) return result;
  if (result->row == nullptr)
    throw error("the result of a row's pipeline does not depend on the row. Compute it outside.");
  if (result->row != row.get()) fusion::refuse_in_row("another per_row or per_segment");

  fusion::draft<fusion::stages::all_rows> made("per_row", result->element);
  const fusion::domain& items = row->inputs[0].to->over;
  if (row->inputs.size() == 1) {
    const std::int64_t width = row->over.length();
    made->resize(items, fusion::bounded_product(items.length() / width, result->over.length()));
  } else if (has_dynamic_length(*result)) {
    made->over = result->over == row->over ? items : fusion::domain{items.length(), made.get()};
  } else {
    const fusion::domain& offsets = row->inputs[1].to->over;
    made->resize(offsets, fusion::bounded_product(offsets.length() - 1, result->over.length()));
  }
  made->add(std::move(result), fusion::use::item);
  made->row = nullptr;
  return made;
}

}  // namespace fuselage::detail
