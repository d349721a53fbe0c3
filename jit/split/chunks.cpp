// An evaluation in chunks. While one chunk is computed, the next is uploaded and the last is downloaded.
#include <fmt/core.h>

#include <fuselage/chunks.hpp>
#include <fuselage/error.hpp>

#include "fusion/graph/shards.hpp"
#include "jit/captures.hpp"
#include "jit/devices.hpp"
#include "jit/split/carries.hpp"
#include "jit/split/chunk_sizes.hpp"
#include "jit/split/copier.hpp"
#include "jit/split/overwrites.hpp"
#include "jit/split/split.hpp"

namespace fuselage::detail::jit {
namespace {

namespace split = fusion::split;
using fusion::memory_of;

/// The device, its memory, and the streams that feed it.
struct chunk_device {
  chunk_device(const options& how, dry_run* listed) : runner(how, listed) {}

  /// In a dry run, it only lists the copy.
  std::future<void> start_copy(const node& from, const node& to) {
    const bool is_upload = memory_of(to)->current().where == runner.where();
    const std::int64_t bytes = length_of(from) * from.element->size;
    runner.note(is_upload ? "upload" : "download", bytes);
    if (runner.is_dry_run()) return std::async(std::launch::deferred, [] {});
    std::optional<copier>& lane = is_upload ? uploads : downloads;
    if (!lane) lane.emplace(*state_of(runner.where()).engine);
    return lane->start(*from.element, *memory_of(from), *memory_of(to));
  }

  part_runner runner;
  std::optional<copier> uploads;
  std::optional<copier> downloads;
};

/// One chunk of one pass. Its first walk starts its uploads.
class chunk final : split::site {
 public:
  chunk(const split::graph& stages, std::int64_t number, split::shared_state& shared, chunk_device& on)
      : on_(on), rewrite_(stages, number, shared, *this), is_last_(number == stages.by().parts - 1) {}

  std::vector<std::optional<split::result>> walk(std::span<const node_ptr> roots) { return rewrite_.walk(roots, {}); }

  /// Answers requests until the walk of these roots gets no further.
  std::vector<std::optional<split::result>> rewritten(std::span<const node_ptr> roots, carries& earlier) {
    using kind = split::request::kind;
    for (;;) {
      std::vector<std::optional<split::result>> results = walk(roots);
      std::vector<split::request> round = rewrite_.take_requests();
      if (round.empty()) return results;
      // Only later chunks need this one's summaries, so those are computed with its results.
      std::vector<split::request> now;
      for (split::request& each : round) {
        if (each.what == kind::earlier) rewrite_.answer(each, earlier.summaries(each));
        (each.what == kind::earlier || each.what == kind::all ? summaries_ : now).push_back(std::move(each));
      }
      await_uploads();
      const std::vector<contribution> given = on_.runner.contribute(now);
      for (std::size_t k = 0; k < now.size(); ++k) {
        if (now[k].what == kind::count) earlier.count(now[k], given[k].count, is_last_);
        if (now[k].what == kind::fetch) rewrite_.answer(now[k], earlier.fetch(now[k], given[k].items));
      }
    }
  }

  /// Evaluates the `values` and the summaries together.
  void finish(std::span<node_ptr> values, carries& later) {
    await_uploads();
    const std::vector<contribution> given = on_.runner.contribute(summaries_, values);
    for (std::size_t k = 0; k < given.size(); ++k) later.add_summary(summaries_[k], *given[k].items);
  }

  const split::rewrite& rewrite() const { return rewrite_; }

 private:
  node_ptr read(const node& input, split::interval range) override {
    node_ptr part = fusion::part_of_input(input, range.first, range.length());
    if (range.length() > 0 && memory_of(*part)->current().where == where()) return part;
    if (range.length() == 0) return on_.runner.allocate(*input.element, 0, input.shape);
    // Each use of an array in a pipeline may be an input of its own.
    node_ptr& copy = copies_[{memory_of(*part)->address(*input.element), input.element, range.length(), input.shape}];
    if (!copy) {
      copy = on_.runner.allocate(*input.element, range.length(), input.shape);
      uploads_.push_back(on_.start_copy(*part, *copy));
    }
    // Other chunks use all of an input too.
    if (range.length() == fusion::exact_length(*memory_of(input))) await_uploads();
    return copy;
  }

  node_ptr keep(const node_ptr& value) override {
    await_uploads();
    return on_.runner.run(value);
  }

  node_ptr join(const split::operands& sequences) override {
    await_uploads();
    return on_.runner.join(sequences);
  }

  device where() const override { return on_.runner.where(); }
  bool is_dry_run() const override { return on_.runner.is_dry_run(); }

  void await_uploads() {
    for (std::future<void>& each : std::exchange(uploads_, {})) each.get();
  }

  chunk_device& on_;
  split::rewrite rewrite_;
  bool is_last_;
  std::vector<split::request> summaries_;
  std::map<std::tuple<const void*, const layout*, std::int64_t, rank>, node_ptr> copies_;  ///< By source.
  std::vector<std::future<void>> uploads_;
};

class chunked_evaluation {
 public:
  chunked_evaluation(std::span<const node_ptr> roots, const options& how, dry_run* listed)
      : wanted_(*how.chunks),
        stages_(roots, true),
        on_(how, listed),
        host_({.where = cpu()}, listed != nullptr ? &unlisted_ : nullptr) {
    stages_.divide(divide_into_chunks(stages_, wanted_));
    for (const node* each : stages_.nodes()) check_input(*each);
    for (const node* each : overwritten_too_early(stages_))
      staged_[each].items = on_host(*each->element, length_of(*each));
    for (const node_ptr& root : stages_.roots()) {
      if (stages_.is_whole(*root) || std::ranges::count(unfinished_, root) > 0) continue;
      unfinished_.push_back(root);
      if (!is_effect(*root) && !has_dynamic_length(*root))
        pieces_[root.get()] = {on_host(*root->element, length_of(*root))};
    }
  }

  void run(storage* results) {
    std::vector<node_ptr> wholes;
    std::ranges::copy_if(stages_.roots(), std::back_inserter(wholes),
                         [&](const node_ptr& root) { return stages_.is_whole(*root); });
    while (run_pass(wholes)) ++shared_.pass;

    std::vector<node_ptr> values;
    for (const std::optional<split::result>& each : chunk(stages_, 0, shared_, on_).walk(wholes))
      values.push_back(each.value().items);
    values = on_.runner.run(values);
    if (on_.runner.is_dry_run()) return;

    const memory_limit::scope unlimited(nullptr);
    for (const auto& [destination, copy] : staged_) {
      copy_memory(*destination->element, memory_of(*copy.items)->part(0, copy.written),
                  *memory_of(*fusion::part_of_input(*destination, 0, copy.written)));
    }
    for (const node* each : stages_.nodes()) clear_errors_of_destinations(*each);
    auto value = values.begin();
    for (const node_ptr& root : stages_.roots()) {
      const node_ptr whole = stages_.is_whole(*root) ? *value++ : nullptr;
      if (!is_effect(*root))
        *results++ = whole ? allocate_copy(*root->element, *memory_of(*whole), cpu())
                           : host_.release(host_.join(pieces_[root.get()]));
    }
  }

 private:
  /// Stands for a destination until all reads are over.
  struct staged_copy {
    node_ptr items;
    std::int64_t written = 0;
  };

  void check_input(const node& stage) const {
    for (const fusion::edge& input : stage.inputs) {
      const view* memory = memory_of(*input.to);
      if (memory == nullptr || host_.is_dry_run()) continue;
      if (memory->reach == view_extent::open && memory->current().where != wanted_.where)
        throw error(
            "fl::in_chunks cannot copy from a bare pointer, whose length is unknown. Give the functor an fl::span.");
      if (input.as != fusion::use::destination) await_contents(*input.to->element, *memory);
    }
  }

  /// No one chunk overwrites all of a destination, which would end an error in its old items.
  static void clear_errors_of_destinations(const node& stage) {
    for (const fusion::edge& input : stage.inputs) {
      const view* memory = input.as == fusion::use::destination ? memory_of(*input.to) : nullptr;
      if (memory == nullptr || memory->length != memory->whole_length) continue;
      const auto held = state_of(memory->current().where).errors.lock();
      *memory->current().last_status = nullptr;
    }
  }

  node_ptr on_host(const layout& element, std::int64_t length) {
    const memory_limit::scope unlimited(nullptr);
    return host_.allocate(element, length);
  }

  /// Gives false if there was nothing left to do. A dry run takes one chunk for all.
  bool run_pass(const std::vector<node_ptr>& wholes) {
    std::vector<node_ptr> roots = unfinished_;
    roots.insert(roots.end(), wholes.begin(), wholes.end());
    const std::int64_t chunks = stages_.by().parts;
    const std::int64_t to_run = on_.runner.is_dry_run() ? 1 : chunks;
    carries passed_on(on_.runner);
    std::vector<std::optional<split::result>> results;
    auto next = std::make_unique<chunk>(stages_, 0, shared_, on_);
    const std::size_t first_step = on_.runner.steps_listed();
    const auto is_ready = [](const std::optional<split::result>& each) { return each.has_value(); };
    if (unfinished_.empty() && std::ranges::all_of(next->walk(roots), is_ready)) return false;

    for (std::int64_t number = 0; number < to_run; ++number) {
      const std::unique_ptr<chunk> current = std::exchange(next, nullptr);
      current->walk(roots);
      if (number + 1 < to_run) (next = std::make_unique<chunk>(stages_, number + 1, shared_, on_))->walk(roots);
      results = current->rewritten(roots, passed_on);
      write(*current, std::span(results).first(unfinished_.size()), passed_on);
      for (std::optional<split::result>& each : results) {
        if (each) each.emplace();
      }
      if (wanted_.report && !on_.runner.is_dry_run() && !report({shared_.pass, number + 1, chunks}))
        throw cancelled("an evaluation in chunks was cancelled by its callback. Its outputs may be partly written.");
    }
    await_downloads();
    on_.runner.repeat_steps(first_step, chunks);
    shared_.totals.merge(passed_on.totals());
    auto result = results.begin();
    std::erase_if(unfinished_, [&](const node_ptr&) { return (result++)->has_value(); });
    return true;
  }

  /// The user's callback may use the library in any way.
  bool report(const progress& so_far) const {
    const memory_limit::scope unlimited(nullptr);
    const stream_scope usual(nullptr);
    return wanted_.report(so_far);
  }

  /// Evaluates a chunk's outputs and results, and starts their downloads.
  void write(chunk& current, std::span<const std::optional<split::result>> results, carries& passed_on) {
    std::vector<node_ptr> values;
    std::vector<node_ptr> targets;  // Null where a value is an effect.
    const auto add = [&](const node_ptr& items, const node_ptr& to) {
      const bool is_direct = length_of(*to) > 0 && memory_of(*to)->current().where == wanted_.where;
      values.push_back(is_direct ? make_store(items, {to}) : items);
      targets.push_back(is_direct ? nullptr : to);
    };
    for (const auto& [items, destination, range] : current.rewrite().outputs()) {
      const auto copy = staged_.find(destination);
      if (copy != staged_.end()) copy->second.written = range.last;
      if (destination != nullptr) {
        add(items, fusion::part_of_input(copy != staged_.end() ? *copy->second.items : *destination, range.first,
                                         range.length()));
      } else {
        values.push_back(items), targets.emplace_back();
      }
    }
    std::vector<std::pair<const node*, std::size_t>> of_unknown_length;
    for (std::size_t k = 0; k < results.size(); ++k) {
      const node& root = *unfinished_[k];
      if (!results[k] || !results[k]->items) continue;
      if (has_dynamic_length(root)) {
        of_unknown_length.emplace_back(&root, values.size());
        values.push_back(results[k]->items), targets.emplace_back();
      } else {
        const split::interval range = current.rewrite().own(*results[k]->where);
        add(results[k]->items, fusion::part_of_input(*pieces_[&root][0], range.first, range.length()));
      }
    }

    current.finish(values, passed_on);
    for (const auto& [root, k] : of_unknown_length)
      targets[k] = pieces_[root].emplace_back(on_host(*root->element, length_of(*values[k])));
    await_downloads();
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (targets[k] && length_of(*targets[k]) > 0) downloads_.push_back(on_.start_copy(*values[k], *targets[k]));
    }
  }

  void await_downloads() {
    for (std::future<void>& each : std::exchange(downloads_, {})) each.get();
  }

  const chunking& wanted_;
  split::graph stages_;
  chunk_device on_;
  dry_run unlisted_;
  part_runner host_;
  split::shared_state shared_;
  std::vector<node_ptr> unfinished_;  ///< The roots that are in parts, and have yet to be written.
  std::map<const node*, staged_copy> staged_;
  std::map<const node*, std::vector<node_ptr>> pieces_;  ///< Of each result, on the host.
  std::vector<std::future<void>> downloads_;
};

}  // namespace

void run_in_chunks(std::span<const node_ptr> roots, const options& how, storage* results, dry_run* listed) {
  options on_device = how;
  on_device.where = how.chunks->where;
  if (how.where.value_or(how.chunks->where) != how.chunks->where) {
    throw error(fmt::format("an evaluation on {} is given fl::in_chunks for {}. Name one device.", how.where->name(),
                            how.chunks->where.name()));
  }
  if (listed != nullptr) return chunked_evaluation(roots, on_device, listed).run(results);

  backend& engine = *state_of(how.chunks->where).engine;
  if (engine.is_capturing()) refuse_wait_in_capture();
  // The default stream would wait for the uploads of the next chunk.
  const std::shared_ptr<CUstream_st> own_stream = stream_scope::current() != nullptr ? nullptr : engine.make_stream();
  std::optional<stream_scope> on_stream;
  if (own_stream) on_stream.emplace(own_stream.get());
  memory_limit limit(engine, how.chunks->most_bytes);
  const memory_limit::scope limited(&limit);
  chunked_evaluation(roots, on_device, nullptr).run(results);
  engine.wait();
}

}  // namespace fuselage::detail::jit
