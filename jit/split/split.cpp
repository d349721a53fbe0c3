// The entry points: evaluations in parts, and the making and taking apart of sharded storage.
#include "jit/split/split.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <fuselage/error.hpp>
#include <numeric>

#include "fusion/graph/axes.hpp"
#include "fusion/graph/shards.hpp"
#include "jit/scopes/scope.hpp"
#include "jit/split/agreement.hpp"

namespace fuselage::detail {
namespace {

/// These wait for the device, so nothing of theirs can be deferred.
template <class Body>
void outside_scopes(const Body& body) {
  if (is_recording()) {
    throw error(
        "an evaluation on shards or in chunks waits for the device, so it cannot be recorded. Run it outside "
        "fl::record.");
  }
  if (jit::scope* open = jit::scope::current()) open->flush("an evaluation runs on shards or in chunks");
  const jit::scope::entry outside(nullptr);
  body();
}

storage evaluate_as(const node_ptr& root, fusion::split::arrangement wanted, std::shared_ptr<ranks> group) {
  storage result;
  if (root->is_sharded || group) {
    outside_scopes([&] { jit::run_on_shards({&root, 1}, {}, &result, nullptr, wanted, std::move(group)); });
  } else {
    run(&root, 1, {}, &result);
  }
  return result;
}

/// What a rank says of its part of a new sharded sequence.
struct offer {
  std::int64_t length;
  std::array<std::int64_t, max_axes> extents;
  std::int64_t is_on_gpu;
};

}  // namespace

void jit::run_split(std::span<const node_ptr> roots, const options& how, storage* results, dry_run* listed) {
  const auto start = [&] {
    if (how.chunks == nullptr) return run_on_shards(roots, how, results, listed);
    if (std::ranges::any_of(roots, [](const node_ptr& root) { return root->is_sharded; }))
      throw error("fl::in_chunks is given sharded items. Evaluate fl::mpi::local of them, or their spans, in chunks.");
    run_in_chunks(roots, how, results, listed);
  };
  listed != nullptr ? start() : outside_scopes(start);
}

void jit::run_split_to_host(const node_ptr& root, void* to) {
  outside_scopes([&] { run_on_shards_to_host(root, to); });
}

storage jit::sharded(std::shared_ptr<ranks> group, const layout& element, view own,
                     std::span<const std::int64_t> lengths, device where) {
  std::vector<std::int64_t> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  storage made;
  made.data = std::bit_cast<void*>(sharded_placeholder);
  made.element = &element;
  made.length = starts.back();
  made.where = where;
  made.parts = std::make_shared<shards>(shards{std::move(group), std::move(starts), std::move(own)});
  return made;
}

storage jit::copy_of_shard(const layout& element, const view& from, device where) {
  if (from.length != from.whole_length) refuse_sharded();
  storage made = from.current();
  shards parts = *made.parts;
  outside_scopes([&] { parts.own = variable(allocate_copy(element, parts.own, where)).whole(); });
  made.parts = std::make_shared<shards>(std::move(parts));
  made.where = where;
  return made;
}

storage make_sharded(std::shared_ptr<ranks> group, const layout& element, const std::function<view()>& own,
                     std::span<std::int64_t> extents) {
  view items;
  std::vector<std::string> offers;
  jit::agreement all(*group);
  all.set_task(fusion::digest_of(fmt::format("shard {} {} {}", element.size, element.fields.size(), extents.size())));
  all.run([&] {
    outside_scopes([&] { items = own(); });
    if (items.is_sharded()) throw error("fl::mpi::shard is given items that are sharded. Use fl::mpi::rebalance.");
    offer mine{items.length, {}, items.current().where.is_gpu()};
    std::ranges::copy(extents, mine.extents.begin());
    offers = all.share({reinterpret_cast<const char*>(&mine), sizeof mine});
  });

  // A rank with no items may have given any shape, on any device.
  std::vector<std::int64_t> lengths;
  std::optional<offer> model;
  std::int64_t first_extent = 0;
  for (const std::string& bytes : offers) {
    offer each{};
    std::memcpy(&each, bytes.data(), sizeof each);
    lengths.push_back(each.length);
    first_extent += each.extents[0];
    if (each.length == 0 && each.extents[0] == 0) continue;
    if (!model) model = each;
    const auto shape_of = [&](const offer& one) {
      return fusion::text_of(per_axis(one.extents).first(extents.size()));
    };
    if (!std::equal(each.extents.begin() + 1, each.extents.end(), model->extents.begin() + 1)) {
      throw size_mismatch(fmt::format("fl::mpi::shard is given shapes {} and {}. Make all extents but the first equal.",
                                      shape_of(*model), shape_of(each)));
    }
    if (each.is_on_gpu != model->is_on_gpu)
      throw error(
          "fl::mpi::shard is given items on the CPU by one rank, and on a GPU by another. Put all on one kind.");
  }
  offer first{};
  std::memcpy(&first, offers[0].data(), sizeof first);
  std::copy_n(model.value_or(first).extents.begin(), extents.size(), extents.begin());
  extents[0] = first_extent;
  const device where = items.length > 0                  ? items.current().where
                       : !model || model->is_on_gpu != 0 ? default_device()
                                                         : cpu();
  return jit::sharded(std::move(group), element, std::move(items), lengths, where);
}

storage evaluate_evenly(const node_ptr& root, std::shared_ptr<ranks> group) {
  return evaluate_as(root, fusion::split::arrangement::even, std::move(group));
}

storage evaluate_whole(const node_ptr& root) { return evaluate_as(root, fusion::split::arrangement::whole, nullptr); }

storage evaluate_own(const node_ptr& root, std::span<std::int64_t> extents) {
  storage all = evaluate_as(root, fusion::split::arrangement::as_computed, nullptr);
  if (!all.parts) return all;
  const std::int64_t width = items_in(extents.subspan(1));
  if (width > 0) extents[0] = all.parts->own.length / width;
  return all.parts->own.current();
}

std::int64_t first_own_position(const view& stored) {
  const shards* parts = stored.current().parts.get();
  if (parts == nullptr) return 0;
  return std::clamp<std::int64_t>(parts->starts[parts->group->rank()] - stored.offset, 0, stored.length);
}

}  // namespace fuselage::detail
