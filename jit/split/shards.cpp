// An evaluation on shards. Each round evaluates what the rewrite's requests need, and answers them with one all-gather,
// and an exchange for each that moves items.
#include "fusion/graph/shards.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fuselage/error.hpp>
#include <numeric>
#include <unordered_set>

#include "jit/split/agreement.hpp"
#include "jit/split/split.hpp"

namespace fuselage::detail::jit {
namespace {

namespace split = fusion::split;
using fusion::memory_of;
using split::interval;

/// Calls `visit` on the memory of each sharded input. It does not recurse, as it comes before the check on depth.
template <class Visit>
void each_sharded_input(std::span<const node_ptr> roots, const Visit& visit) {
  std::vector<const node*> pending;
  std::unordered_set<const node*> seen;
  const auto add = [&](const node_ptr& each) {
    if (each->is_sharded && seen.insert(each.get()).second) pending.push_back(each.get());
  };
  std::ranges::for_each(roots, add);
  while (!pending.empty()) {
    const node& next = *pending.back();
    pending.pop_back();
    if (const view* memory = memory_of(next)) visit(*memory);
    for (const fusion::edge& input : next.inputs) add(input.to);
  }
}

/// A rank that is alone evaluates the graph as it is.
node_ptr on_own_items(const node_ptr& stage, std::map<const node*, node_ptr>& copies) {
  if (!stage->is_sharded) return stage;
  node_ptr& copy = copies[stage.get()];
  if (copy) return copy;
  if (memory_of(*stage) != nullptr) return copy = fusion::part_of_input(*stage, 0, length_of(*stage));
  split::operands in = split::inputs_of(*stage);
  for (node_ptr& each : in) each = on_own_items(each, copies);
  if (fusion::is_one_of<fusion::stages::store>(*stage) && memory_of(*in[1]) == nullptr)
    return copy = fusion::store_in_views(in[0], std::span(in).subspan(1));
  return copy = fusion::copy_on(*stage, in);
}

void append_number(std::string& to, std::int64_t number) {
  to.append(reinterpret_cast<const char*>(&number), sizeof number);
}

/// Takes it from the front.
std::int64_t next_number(std::string_view& from) {
  std::int64_t number = 0;
  std::memcpy(&number, from.data(), sizeof number);
  from.remove_prefix(sizeof number);
  return number;
}

/// Items that are about to move between the ranks.
struct delivery {
  const split::request* asked;
  node_ptr from;
  std::vector<interval> sent;  ///< For each rank, a range of `from`.
  std::vector<std::int64_t> counts_received;
  node_ptr answer = nullptr;
  std::vector<ranks::message> sending = {};
  std::vector<ranks::message> receiving = {};
};

class sharded_evaluation final : split::site {
 public:
  sharded_evaluation(std::shared_ptr<ranks> group, agreement& all, const options& how, dry_run* listed)
      : group_(std::move(group)), all_(all), runner_(how, listed) {}

  void run(std::span<const node_ptr> roots, split::arrangement wanted, storage* results) {
    split::graph stages(roots, false);
    stages.divide({group_->size()});
    std::vector<node_ptr> values;
    std::vector<bool> is_sharded;
    for (const node_ptr& root : stages.roots()) {
      const bool is_in_parts =
          wanted == split::arrangement::as_computed ? !stages.is_whole(*root) : wanted == split::arrangement::even;
      is_sharded.push_back(is_in_parts && !is_effect(*root));
    }
    if (group_->size() == 1) {
      std::map<const node*, node_ptr> copies;
      for (const node_ptr& root : roots) values.push_back(on_own_items(root, copies));
    } else {
      const fusion::digest pipeline = stages.fingerprint();
      all_.set_task(
          fusion::digest_of(fmt::format("{} {} {}", fmt::join(pipeline, " "), static_cast<int>(wanted), carrier_)));
      values = rewritten(stages, wanted);
    }
    values = runner_.run(values);

    std::vector<storage> made;
    std::string lengths;
    for (std::size_t k = 0; k < roots.size(); ++k) {
      made.push_back(is_effect(*roots[k]) ? storage() : runner_.release(values[k]));
      if (is_sharded[k]) append_number(lengths, length_of(*values[k]));
    }
    const std::vector<std::string> shared = share(lengths, lengths.empty() ? "errors" : "errors and lengths");
    if (runner_.is_dry_run()) return;
    std::vector<std::string_view> unread(shared.begin(), shared.end());
    for (std::size_t k = 0; k < roots.size(); ++k) {
      if (is_sharded[k]) {
        const view own = variable(std::move(made[k])).whole();
        made[k] = sharded(group_, *roots[k]->element, own, one_from_each(unread), where());
      }
      if (!is_effect(*roots[k])) *results++ = std::move(made[k]);
    }
  }

 private:
  node_ptr read(const node& input, interval range) override {
    return fusion::part_of_input(input, range.first, range.length());
  }
  node_ptr keep(const node_ptr& value) override { return runner_.run(value); }
  node_ptr join(const split::operands& sequences) override { return runner_.join(sequences); }
  device where() const override { return runner_.where(); }
  bool is_dry_run() const override { return runner_.is_dry_run(); }

  /// A value for each root, and then any other effects.
  std::vector<node_ptr> rewritten(const split::graph& stages, split::arrangement wanted) {
    split::shared_state state;
    split::rewrite own(stages, group_->rank(), state, *this);
    std::vector<std::optional<split::result>> results = own.walk(stages.roots(), wanted);
    for (std::vector<split::request> round = own.take_requests(); !round.empty(); round = own.take_requests()) {
      answer(round, own);
      results = own.walk(stages.roots(), wanted);
    }
    std::vector<node_ptr> values;
    values.reserve(results.size() + own.outputs().size());
    for (const std::optional<split::result>& each : results)
      values.push_back(each.value().items ? each->items : runner_.allocate(*layout_of<bool>(), 0));
    for (const auto& [items, destination, range] : own.outputs())
      values.push_back(destination != nullptr ? make_store(items, {read(*destination, range)}) : items);
    return values;
  }

  /// In a dry run, all ranks are taken to say what this one does.
  std::vector<std::string> share(const std::string& own, const std::string& what) {
    if (group_->size() == 1) return {own};
    runner_.note("all-gather of " + what, static_cast<std::int64_t>(agreement::bytes_to_share(own.size())));
    return runner_.is_dry_run() ? std::vector(group_->size(), own) : all_.share(own);
  }

  static std::vector<std::int64_t> one_from_each(std::vector<std::string_view>& unread) {
    std::vector<std::int64_t> numbers(unread.size());
    std::ranges::transform(unread, numbers.begin(), next_number);
    return numbers;
  }

  void answer(const std::vector<split::request>& round, split::rewrite& to) {
    using kind = split::request::kind;
    const std::vector<contribution> given = runner_.contribute(round);
    std::string own;
    std::vector<std::string> subjects;
    std::vector<delivery> deliveries;
    for (std::size_t k = 0; k < round.size(); ++k) {
      if (round[k].what == kind::fetch) {
        deliveries.push_back(prepared(fetched(round[k], given[k].items)));
        continue;
      }
      append_number(own, given[k].count);
      for (const std::int64_t number : given[k].numbers) append_number(own, number);
      const bool has_summary = round[k].what == kind::earlier || round[k].what == kind::all;
      if (has_summary) own += runner_.to_host(*given[k].items);
      subjects.push_back(fmt::format("{}'s {}", round[k].stage().name, has_summary ? "partial results" : "counts"));
    }

    const std::vector<std::string> shared =
        share(own, subjects.empty() ? "errors" : fmt::format("{}", fmt::join(subjects, ", ")));
    std::vector<std::string_view> unread(shared.begin(), shared.end());
    // What was prepared before the ranks met goes first, as all that follows may fail.
    deliver(deliveries, to);
    deliveries.clear();
    for (std::size_t k = 0; k < round.size(); ++k) {
      if (round[k].what == kind::fetch) continue;
      const std::vector<std::int64_t> counts = one_from_each(unread);
      if (round[k].what == kind::count) {
        set_counts(*round[k].have, counts);
      } else if (round[k].what == kind::route) {
        deliveries.push_back(prepared(routed(round[k], given[k], unread)));
      } else {
        to.answer(round[k], summaries(round[k], counts, unread));
      }
    }
    if (deliveries.empty()) return;
    share({}, "errors");
    deliver(deliveries, to);
  }

  void set_counts(split::placement& where, std::vector<std::int64_t> counts) const {
    // The other ranks' items are supposed to reach the bound, which later stages may rely on.
    if (runner_.is_dry_run() && where.counted_by->is_sharded && !fusion::is_unbounded(length_of(*where.counted_by))) {
      const std::int64_t others = std::max<std::int64_t>(length_of(*where.counted_by) - counts[0], 0);
      for (int k = 0, place = 0; k < group_->size(); ++k) {
        if (k != group_->rank()) counts[k] = (others + place++) / (group_->size() - 1);
      }
    }
    where.length = 0;
    for (const std::int64_t count : counts) where.parts.push_back({where.length, where.length += count});
  }

  node_ptr summaries(const split::request& asked, std::span<const std::int64_t> counts,
                     std::span<std::string_view> unread) {
    const layout& element = *asked.items->element;
    std::string bytes;
    for (int k = 0; k < group_->size(); ++k) {
      const std::size_t size = counts[k] * element.size;
      if (asked.what == split::request::kind::all || k < group_->rank()) bytes += unread[k].substr(0, size);
      unread[k].remove_prefix(size);
    }
    return runner_.from_host(element, bytes);
  }

  delivery fetched(const split::request& asked, const node_ptr& items) const {
    const interval had = asked.have->parts[group_->rank()];
    delivery made{&asked, items, {}, {}};
    for (int k = 0; k < group_->size(); ++k) {
      made.sent.push_back(asked.want->parts[k].within(had).shifted(-had.first));
      made.counts_received.push_back(asked.want->parts[group_->rank()].within(asked.have->parts[k]).length());
    }
    return made;
  }

  delivery routed(const split::request& asked, const contribution& own, std::vector<std::string_view>& unread) const {
    delivery made{&asked, own.items, {}, {}};
    std::int64_t first = 0;
    for (int k = 0; k < group_->size(); ++k) {
      made.sent.push_back({first, first += own.numbers[k]});
      std::vector<std::int64_t> for_this_rank = one_from_each(unread);
      if (k == group_->rank()) made.counts_received = std::move(for_this_rank);
    }
    return made;
  }

  /// Takes the memory, and lists the messages.
  delivery prepared(delivery made) {
    const layout& element = *made.from->element;
    const auto message_of = [&](const node_ptr& input, interval range) {
      if (range.length() == 0 || runner_.is_dry_run())
        return ranks::message{nullptr, range.length() * std::size_t{element.size}};
      return ranks::message{memory_of(*input)->part(range.first, range.length()).address(element),
                            range.length() * std::size_t{element.size}};
    };
    made.answer = runner_.allocate(element, std::reduce(made.counts_received.begin(), made.counts_received.end()));
    std::int64_t first = 0;
    for (int k = 0; k < group_->size(); ++k) {
      made.sending.push_back(message_of(made.from, made.sent[k]));
      made.receiving.push_back(message_of(made.answer, {first, first += made.counts_received[k]}));
    }
    return made;
  }

  void deliver(const std::vector<delivery>& deliveries, split::rewrite& to) {
    for (const delivery& each : deliveries) {
      std::int64_t bytes = 0;
      for (int k = 0; k < group_->size(); ++k)
        bytes += k != group_->rank() ? static_cast<std::int64_t>(each.sending[k].bytes) : 0;
      runner_.note(fmt::format("exchange of {}'s items by {}", each.asked->stage().name, carrier_), bytes);
      if (!runner_.is_dry_run()) group_->exchange(each.sending, each.receiving, where());
      to.answer(*each.asked, each.answer);
    }
  }

  std::shared_ptr<ranks> group_;
  agreement& all_;
  part_runner runner_;
  const char* carrier_ = group_->carrier(where());
};

/// Gives the options with the shards' device, and sets their `group`.
options on_device_of_shards(std::span<const node_ptr> roots, const options& how, std::shared_ptr<ranks>& group) {
  options on_device = how;
  each_sharded_input(roots, [&](const view& memory) {
    const storage& contents = memory.current();
    if (!contents.parts)
      throw error("a vector is no longer sharded, as it was when an expression was taken from it. Take it again.");
    if (group && group != contents.parts->group)
      throw error(
          "one evaluation is given shards of two fl::mpi::communicator objects. Make all from one, or its copies.");
    group = contents.parts->group;
    on_device.where = on_device.where.value_or(contents.where);
  });
  on_device.where = on_device.where.value_or(default_device());
  return on_device;
}

}  // namespace

void run_on_shards(std::span<const node_ptr> roots, const options& how, storage* results, dry_run* listed,
                   split::arrangement wanted, std::shared_ptr<ranks> group) {
  const options on_device = on_device_of_shards(roots, how, group);
  agreement all(*group);
  const auto evaluate = [&] { sharded_evaluation(group, all, on_device, listed).run(roots, wanted, results); };
  listed != nullptr || group->size() == 1 ? evaluate() : all.run(evaluate);
}

void run_on_shards_to_host(const node_ptr& root, void* to) {
  std::shared_ptr<ranks> group;
  on_device_of_shards({&root, 1}, {}, group);
  if (group->size() == 1) {
    split::graph({&root, 1}, false).divide({1});  // It refuses what more ranks would.
    std::map<const node*, node_ptr> copies;
    return detail::run_to_host(on_own_items(root, copies), to);
  }
  const auto result = std::make_shared<storage>();
  run_on_shards({&root, 1}, {}, result.get(), nullptr);
  copy_to_host(*root->element, {result, 0, 1, 1}, to);
}

}  // namespace fuselage::detail::jit
