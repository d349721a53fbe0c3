#include "fusion/emit/routine_skeleton.hpp"

#include <fmt/format.h>

#include <array>

#include "fusion/graph/routines.hpp"
#include "fusion/graph/types.hpp"

namespace fuselage::detail::fusion {
namespace {

class routine_printer {
 public:
  explicit routine_printer(listing& out)
      : out_(out),
        kernel_(out.printed),
        routine_(kernel_.routine),
        item_(out.names.type_of(routine_.item)),
        result_(out.names.type_of(routine_.result)) {}

  void print() {
    print_lattices(out_);
    print_source();
    print_lambda(fmt::format("consume = [&](i64 i, const {}& a)", result_), kernel_.body);
    if (!routine_.figure.empty()) print_lambda("figure = [&]() -> i64", routine_.figure, layout_of<std::int64_t>());
    const std::string work = print_work();

    const std::vector<std::string>& names = out_.names.arguments;
    out_.line(fmt::format("const fl::launch now{{{}, {}, {}, {}}};", names[kernel_.scratch], names[routine_.spare],
                          names[routine_.turn], names[kernel_.runs]));
    const std::string size = kernel_.count != none ? "*" + names[kernel_.count] : names[kernel_.size];
    std::string outputs;
    for (const argument_id id : routine_.borrowed) outputs += ", " + names[id];
    if (!outputs.empty() && !routine_.borrows_one)
      outputs = fmt::format(", fl::borrow<{}>(now, {}{})", item_, size, outputs);
    out_.line(fmt::format("const auto route = fl::route_of<{}>(now, {}, source, consume{});", routine_.in_place, size,
                          outputs));

    // Nothing follows the call. If only some of its paths went on, ptxas 13.0 would reuse a convergence barrier that is
    // still open on the others, and a warp would reach __syncthreads in two parts.
    const bool counts = routine_.form.by == method::combine_sets;
    if (counts) {
      out_.open("const auto finish = [&](i64 kept)");
      print_section(out_, kernel_.epilogue);
      out_.close("};");
    } else if (kernel_.has_epilogue) {
      out_.open(fmt::format("if (fl::is_first({}))", launch_));
      print_section(out_, kernel_.epilogue);
      out_.close();
    }
    print_call(work + (routine_.figure.empty() ? "" : ", figure()") + (counts ? ", finish" : ""));
  }

 private:
  using method = routine_form::method;

  void print_lambda(const std::string& heading, const section& body, const layout* result = nullptr) {
    out_.open("const auto " + heading);
    print_section(out_, body, routine_.result, result);
    out_.close("};");
  }

  void print_source() {
    const section& body = routine_.produce;
    print_lambda(fmt::format("produce = [&](i64 i) -> {}", item_), body, routine_.item);
    std::set<std::string> fetches;
    for (const statement& s : body.statements) {
      if (s.code == op::load && s.region == no_value && body.statements[s.a].code == op::index)
        fetches.insert(fmt::format(" fetch({});", out_.names.arguments[s.slot]));
    }
    out_.line(fmt::format("const auto arrays = [&](const auto& fetch) {{{} }};", fmt::join(fetches, "")));
    out_.line(fmt::format("const auto source = fl::reader_of<{}, {}>(produce, arrays);", item_, routine_.is_light));
  }

  /// Gives its name.
  std::string print_work() {
    if (routine_.form.by == method::radix_sort) {
      print_lambda(fmt::format("key = [&](const {}& a) -> fl::radix_key<{}>", item_, routine_.form.digits),
                   routine_.work);
      return "key";
    }
    if (routine_.form.by != method::fold_into_bins) {
      print_lambda(fmt::format("before = [&](const {0}& a, const {0}& b) -> bool", item_), routine_.work,
                   layout_of<bool>());
      return "before";
    }
    print_lambda(fmt::format("join = [&](const {0}& a, const {0}& b) -> {0}", result_), routine_.work, routine_.result);
    std::vector<std::string> shares;
    std::vector<std::string> neutral;
    out_.open("const auto merge = [](auto& bin, const auto& added)");
    for (std::size_t leaf = 0; leaf < routine_.atomics.size(); ++leaf) {
      out_.line(fmt::format("{0}(bin{1}, added{1});", atomic_name(routine_.atomics[leaf]),
                            member_of(*routine_.result, leaf)));
      // A block's counts are narrower than their totals, but its float sums are not.
      const type given = routine_.item->fields[leaf + 1].of;
      const type of = is_float(given) ? routine_.result->fields[leaf].of : given;
      const std::string member = "a" + member_of(*routine_.item, leaf + 1);
      shares.push_back(of == given ? member : fmt::format("{}({})", spelling_of(of), member));
      neutral.push_back(constant_text(of, neutral_bits(routine_.atomics[leaf], of)));
    }
    out_.close("};");
    out_.line(fmt::format("const auto share = [](const {}& a) {{ return {}; }};", item_,
                          element_text(out_, *routine_.result, shares)));
    out_.line(fmt::format("const auto binning = fl::binning_of<{}>({}, share, join, merge);", result_,
                          element_text(out_, *routine_.result, neutral)));
    return "binning";
  }

  void print_call(const std::string& work) {
    struct spelling {
      const char* function;
      const char* on_gpu;
      const char* on_cpu;
    };
    constexpr std::array<spelling, 6> methods{{{"radix_sort", "cuda/radix_sort.cuh", "cpu/radix_sort.hpp"},
                                               {"merge_sort", "cuda/merge.cuh", "cpu/merge.hpp"},
                                               {"sort_rows", "cuda/merge.cuh", "cpu/merge.hpp"},
                                               {"merge", "cuda/merge.cuh", "cpu/merge.hpp"},
                                               {"combine_sets", "cuda/sets.cuh", "cpu/merge.hpp"},
                                               {"fold_into_bins", "cuda/bins.cuh", "cpu/bins.hpp"}}};
    constexpr std::array rules{"", "in_either", "in_both", "in_first_only", "in_one"};
    const routine_form& form = routine_.form;
    const spelling& called = methods[static_cast<std::size_t>(form.by)];
    out_.parts.insert(out_.dialect == language::cuda ? called.on_gpu : called.on_cpu);

    const std::string more = form.by == method::radix_sort       ? fmt::format(", {}", form.is_whole)
                             : form.by == method::combine_sets   ? fmt::format(", fl::set_rule::{}", rules[form.rule])
                             : form.by == method::fold_into_bins ? fmt::format(", {}", routine_.threads)
                                                                 : "";
    out_.line(fmt::format("fl::{}<{}{}>({}, route, {});", called.function, routine_.items, more, launch_, work));
  }

  listing& out_;
  const kernel& kernel_;
  const routine_plan& routine_;
  std::string item_;
  std::string result_;
  const char* launch_ = out_.dialect == language::cuda ? "now" : "task, now";
};

}  // namespace

void print_routine_skeleton(listing& out) { routine_printer(out).print(); }

}  // namespace fuselage::detail::fusion
