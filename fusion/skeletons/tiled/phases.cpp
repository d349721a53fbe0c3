#include "fusion/skeletons/tiled/phases.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Whether a reduction's one operator gives the same bits however its items are dealt out.
bool takes_any_order(const fold& reduction) {
  return !reduction.in_order() && !reduction.is_inexact() && reduction.merge.statements == reduction.combine.statements;
}

/// For each statement: 0 if it can run in any order, else 1 more than the rounds of scans that must finish before it.
std::vector<std::uint32_t> find_levels(const kernel& lowered) {
  const code& statements = lowered.body.statements;
  std::vector<std::uint32_t> levels(statements.size());
  std::vector<std::uint32_t> fed_at(lowered.folds.size());
  for (bool changed = true; std::exchange(changed, false);) {
    const auto raise = [&](std::uint32_t& level, std::uint32_t least) {
      changed |= std::exchange(level, std::max(level, least)) < least;
    };
    for (value_id id = 0; id < statements.size(); ++id) {
      const statement& s = statements[id];
      for (const value_id input : {s.a, s.b, s.c, s.region}) {
        if (input != no_value) raise(levels[id], levels[input]);
      }
      const bool feeds = s.code == op::feed || s.code == op::restart;
      const bool folds_in_order = s.code == op::accumulate && !takes_any_order(lowered.folds[s.slot]);
      if (feeds || folds_in_order || writes_table(s.code) || (s.code == op::load && s.bits != 0)) raise(levels[id], 1);
      if (feeds || s.code == op::accumulate) raise(fed_at[s.slot], levels[id]);
      // A reduction takes all of an item's leaves at once.
      if (s.code == op::accumulate) raise(levels[id], fed_at[s.slot]);
      if (reads_fold(s.code)) raise(levels[id], fed_at[s.slot] + 1);

      // A loop and its variables cannot be parted.
      if (s.code == op::assign) raise(levels[s.a], levels[id]);
      for (value_id outer = s.region; outer != no_value; outer = statements[outer].region) {
        if (statements[outer].code == op::loop) raise(levels[outer], levels[id]);
      }
    }
  }
  return levels;
}

template <class Test>
std::vector<value_id> statements_where(const code& statements, const Test& test) {
  std::vector<value_id> found;
  for (value_id id = 0; id < statements.size(); ++id) {
    if (test(id, statements[id])) found.push_back(id);
  }
  return found;
}

bool is_feed(value_id, const statement& s) { return s.code == op::feed || s.code == op::restart; }

section part_of(section whole, std::vector<value_id> roots) {
  keep_only(whole.statements, std::move(roots), false);
  return whole;
}

/// Appends a phase for each round of scans.
void add_rounds(phasing& made, const section& body, const std::vector<std::uint32_t>& levels,
                const std::map<std::uint32_t, std::uint32_t>& tallies = {}) {
  std::map<std::uint32_t, std::uint32_t> round_of;
  const auto feeds = statements_where(body.statements, is_feed);
  for (const value_id id : feeds)
    round_of[body.statements[id].slot] = std::max(round_of[body.statements[id].slot], levels[id]);

  std::map<std::uint32_t, std::vector<value_id>> roots;
  for (const value_id id : feeds) {
    const std::uint32_t slot = body.statements[id].slot;
    roots[round_of[slot]].push_back(tallies.contains(slot) ? no_value : id);
  }
  for (auto& [round, own] : roots) {
    phase& next = made.phases.emplace_back(phase{part_of(body, std::move(own)), true});
    for (const auto& [slot, its_round] : round_of) {
      if (its_round != round) continue;
      next.carried.push_back(slot);
      if (tallies.contains(slot)) next.tallies.insert(*tallies.find(slot));
    }
  }
}

class phase_planner {
 public:
  explicit phase_planner(const kernel& lowered)
      : kernel_(lowered), code_(lowered.body.statements), levels_(find_levels(lowered)) {}

  phasing run(bool stages) && {
    sort_outputs();
    find_early_values();
    if (stages) stage_inputs();

    section loading = kernel_.body;
    section ordered = kernel_.body;
    for (const value_id id : early_) {
      if (!array_of_.contains(id)) first_roots_.push_back(keep(loading, id, array_for_early(code_[id].of)));
      if (!is_atom(code_[id].code))
        ordered.statements[id] = {.code = op::load_shared, .of = code_[id].of, .slot = array_of_[id]};
    }
    if (!first_roots_.empty()) {
      made_.phases.push_back({part_of(std::move(loading), first_roots_), false});
      find_later_copies(made_.phases[0].body.statements);
    }
    const std::size_t first_round = made_.phases.size();
    add_rounds(made_, ordered, levels_, find_tallies());
    if (made_.has_later_copies() && first_round < made_.phases.size()) take_early_tally(made_.phases[first_round]);
    if (!kernel_.callees.empty()) keep_calls(first_round, ordered);

    for (const value_id id : leaving_) {
      if (!early_.contains(id)) last_roots_.push_back(keep(ordered, id, reused_array(code_[id].of)));
    }
    find_compacted_arrays(ordered);
    if (!last_roots_.empty()) made_.phases.push_back({part_of(std::move(ordered), last_roots_), true});
    add_outputs();
    return std::move(made_);
  }

 private:
  /// Decides the phase of each observable statement, and which values leave through the arrays.
  void sort_outputs() {
    std::set<value_id> compacted;
    for (const compaction& each : kernel_.compactions) {
      compacted.insert(each.stores.begin(), each.stores.end());
      leaving_.insert(each.mask);
      for (const value_id store : each.stores) leaving_.insert(code_[store].b);
    }
    std::set<std::uint32_t> scanned_outputs;
    for (value_id id = 0; id < code_.size(); ++id) {
      if (code_[id].code == op::store_tile && levels_[id] > 0) scanned_outputs.insert(code_[id].slot);
    }
    for (value_id id = 0; id < code_.size(); ++id) {
      const statement& s = code_[id];
      if (!is_observable(s.code) || compacted.contains(id)) continue;
      if (s.code == op::store_tile && scanned_outputs.contains(s.slot)) {
        scanned_stores_.push_back(id);
        leaving_.insert(s.a);
      } else {
        (levels_[id] == 0 ? first_roots_ : last_roots_).push_back(id);
      }
    }
  }

  /// The values of level 0 that later phases use, less those that follow from others in one cheap step.
  void find_early_values() {
    for (const value_id id : leaving_) {
      if (levels_[id] == 0) early_.insert(id);
    }
    code later = code_;
    std::vector<value_id> roots = statements_where(code_, is_feed);
    roots.insert(roots.end(), last_roots_.begin(), last_roots_.end());
    roots.insert(roots.end(), leaving_.begin(), leaving_.end());
    const auto is_early = [&](value_id id) {
      return levels_[id] == 0 && code_[id].of != type::none && !is_atom(code_[id].code);
    };
    for (value_id id = 0; id < later.size(); ++id) {
      if (is_early(id)) later[id] = {.code = op::load_shared};
    }
    keep_only(later, roots, false);

    const auto at_hand = [&](value_id id) { return id == no_value || is_atom(code_[id].code) || early_.contains(id); };
    for (const value_id id :
         statements_where(later, [](value_id, const statement& s) { return s.code == op::load_shared; })) {
      const statement& s = code_[id];
      const bool is_step = is_computation(s.code) && !expands(s.code) && s.code != op::divide_by &&
                           s.code != op::remainder_by && s.code != op::philox_high && s.region == no_value;
      const bool widens =
          s.code == op::cast && (code_[s.a].of == type::boolean || size_of(code_[s.a].of) < size_of(s.of));
      if (is_step && widens && !at_hand(s.a)) early_.insert(s.a);
      if (!is_step || !at_hand(s.a) || !at_hand(s.b) || !at_hand(s.c)) early_.insert(id);
    }
  }

  std::uint32_t add_array(type of, bool is_flags, std::uint32_t place = none) {
    const auto number = static_cast<std::uint32_t>(made_.arrays.size());
    made_.arrays.push_back({of, is_flags, std::min(place, number)});
    return number;
  }

  std::uint32_t new_array(type of) { return add_array(of, of == type::boolean); }

  /// Inputs of plain numbers are copied whole into arrays, which puts all of a tile's bytes in flight at once.
  void stage_inputs() {
    for (value_id id = 0; id < code_.size(); ++id) {
      const statement& s = code_[id];
      if (s.code != op::load_tile || !can_be_staged(kernel_, kernel_.accesses[s.slot])) continue;
      const tile_access& from = kernel_.accesses[s.slot];
      const bool has_neighbours = std::any_of(
          kernel_.accesses.begin(), kernel_.accesses.end(),
          [&](const tile_access& other) { return other.used && other.buffer == from.buffer && other.beside != 0; });
      const std::uint32_t array = new_array(s.of);
      made_.arrays[array].staged = s.slot;
      if (early_.contains(id)) {
        array_of_[id] = array;
      } else if (!has_neighbours) {
        spent_.push_back(array);
      }
    }
  }

  void find_later_copies(const code& first) {
    for (const value_id id : early_) {
      phasing::array& array = made_.arrays[array_of_[id]];
      array.arrives_later =
          array.staged != none && std::none_of(first.begin(), first.end(), [&](const statement& s) {
            return s.code == op::load_tile && kernel_.accesses[s.slot].buffer == kernel_.accesses[array.staged].buffer;
          });
    }
  }

  /// The first phase reads a run of each input before it writes any, so it may write over one that it is done with.
  std::uint32_t array_for_early(type of) {
    const auto fits = [&](std::uint32_t array) { return size_of(made_.arrays[array].of) == size_of(of); };
    const auto found = std::find_if(spent_.begin(), spent_.end(), fits);
    if (found == spent_.end() || of == type::boolean) return new_array(of);
    const std::uint32_t place = *found;
    spent_.erase(found);
    return add_array(of, false, place);
  }

  /// A source functor must not be replayed. The first round that calls it keeps what it gives, for all that follow.
  void keep_calls(std::size_t first_round, section& last) {
    std::map<value_id, statement> settled;
    const auto use_kept = [&](code& later) {
      for (const auto& [id, instead] : settled) {
        if (later[id].code != op::nothing) later[id] = instead;
      }
    };
    for (std::size_t round = first_round; round < made_.phases.size(); ++round) {
      section& own = made_.phases[round].body;
      use_kept(own.statements);
      keep_only(own.statements, statements_where(own.statements, is_feed), false);
      for (value_id id = 0; id < code_.size(); ++id) {
        const statement& s = code_[id];
        const value_id call = s.code == op::returned ? s.a : id;
        if (!is_call(own.statements[call].code) || is_in_loop(code_, call)) continue;
        settled[id] = {};
        if (s.of == type::none) continue;
        own.statements[id] = s;
        settled[id] = {.code = op::load_shared, .of = s.of, .slot = new_array(s.of)};
        append(own, {.code = op::store_shared, .a = id, .slot = settled[id].slot});
      }
    }
    use_kept(last.statements);
  }

  /// For each scan that only counts a mask in shared memory, that mask's array.
  std::map<std::uint32_t, std::uint32_t> find_tallies() const {
    std::map<std::uint32_t, std::uint32_t> tallies;
    for (const compaction& each : kernel_.compactions) {
      if (early_.contains(each.mask)) tallies[each.ranks] = array_of_.at(each.mask);
    }
    return tallies;
  }

  /// Publishing a tile's count lets later tiles store. In a compaction in place they could then overwrite items that
  /// this tile is still copying, so there the count is not published early.
  void take_early_tally(phase& first_round) {
    const auto is_at_risk = [&](const phasing::array& each) {
      return each.arrives_later && kernel_.arguments[kernel_.accesses[each.staged].buffer].written;
    };
    if (first_round.tallies.empty() || std::ranges::any_of(made_.arrays, is_at_risk)) return;
    made_.early_tally = *first_round.tallies.begin();
    first_round.tallies.erase(first_round.tallies.begin());
    std::stable_partition(first_round.carried.begin(), first_round.carried.end(),
                          [&](std::uint32_t i) { return i == made_.early_tally.first; });
  }

  /// The last phase reads a run of each array before it writes any, so it may write over one that does not leave.
  std::uint32_t reused_array(type of) {
    const bool is_flags = of == type::boolean;
    for (const value_id id : early_) {
      const bool fits = size_of(code_[id].of) == size_of(of) && made_.arrays[array_of_[id]].is_flags == is_flags;
      if (fits && !leaving_.contains(id) && overwritten_.insert(id).second)
        return add_array(of, is_flags, made_.arrays[array_of_[id]].place);
    }
    return new_array(of);
  }

  /// Bits cannot be moved together, so a bool that is compacted gets an array of bytes.
  void find_compacted_arrays(section& last) {
    for (const compaction& each : kernel_.compactions) {
      for (const value_id store : each.stores) {
        const value_id value = code_[store].b;
        if (compacted_.contains(value)) continue;
        const bool is_bool = code_[value].of == type::boolean;
        compacted_[value] = is_bool ? add_array(type::boolean, false) : array_of_[value];
        if (is_bool)
          last_roots_.push_back(append(last, {.code = op::store_shared, .a = value, .slot = compacted_[value]}));
      }
    }
  }

  value_id keep(section& in, value_id value, std::uint32_t array) {
    array_of_[value] = array;
    return append(in, {.code = op::store_shared, .a = value, .slot = array});
  }

  static value_id append(section& to, const statement& s) {
    to.statements.push_back(s);
    return static_cast<value_id>(to.statements.size() - 1);
  }

  value_id read_back(section& in, std::uint32_t array) {
    return append(in, {.code = op::load_shared, .of = made_.arrays[array].of, .slot = array});
  }

  void add_outputs() {
    section storing;
    for (const value_id id : scanned_stores_) {
      statement store = code_[id];
      store.a = read_back(storing, array_of_[store.a]);
      append(storing, store);
    }
    if (!scanned_stores_.empty()) made_.phases.push_back({std::move(storing), false});

    add_compacted_stores();
  }

  /// Two compactions that part the same items go through them together.
  void add_compacted_stores() {
    std::vector<compacted_store>& all = made_.compacted_stores;
    for (const compaction& each : kernel_.compactions) {
      const auto side = each.takes_rest ? &compacted_store::dropped : &compacted_store::kept;
      auto into = std::find_if(all.begin(), all.end(), [&](const compacted_store& known) {
        return known.ranks == each.ranks && (known.*side).empty();
      });
      if (into == all.end()) into = all.insert(into, {each.ranks, array_of_[each.mask], {}, {}});
      *into.*side = stores_of(each);
    }

    std::set<std::uint32_t> used_later;
    for (std::size_t k = all.size(); k-- > 0;) {
      compacted_store& each = all[k];
      each.moves_items = each.dropped.empty();
      for (const section* part : {&each.kept, &each.dropped}) {
        for (const statement& s : part->statements) {
          if (s.code == op::load_shared && !used_later.insert(s.slot).second) each.moves_items = false;
        }
      }
    }
  }

  section stores_of(const compaction& each) {
    section writing;
    std::map<value_id, value_id> values;
    for (const value_id store : each.stores) values.emplace(code_[store].b, no_value);
    for (auto& [value, loaded] : values) loaded = read_back(writing, compacted_[value]);
    const value_id rank = append(writing, {.code = op::index, .of = type::i64});
    value_id guard = no_value;
    for (std::size_t k = 0; k < each.stores.size(); ++k) {
      statement store = code_[each.stores[k]];
      if (each.rooms[k] != none && store.leaf == 0) {
        const value_id room = append(writing, {.code = op::argument, .of = type::i64, .slot = each.rooms[k]});
        const value_id fits = append(writing, {.code = op::less, .of = type::boolean, .a = rank, .b = room});
        guard = append(writing, {.code = op::guard, .a = fits});
      }
      store.region = guard;
      store.a = rank;
      store.b = values[store.b];
      append(writing, store);
    }
    return writing;
  }

  const kernel& kernel_;
  const code& code_;
  std::vector<std::uint32_t> levels_;
  phasing made_;
  std::vector<value_id> first_roots_;
  std::vector<value_id> last_roots_;
  std::vector<value_id> scanned_stores_;
  std::set<value_id> early_;
  std::set<value_id> leaving_;
  std::set<value_id> overwritten_;
  std::vector<std::uint32_t> spent_;  ///< Staged arrays that only the first phase reads.
  std::map<value_id, std::uint32_t> array_of_;
  std::map<value_id, std::uint32_t> compacted_;  ///< The array from which a value is compacted.
};

}  // namespace

bool can_be_staged(const kernel& lowered, const tile_access& access) {
  const layout& element = *lowered.arguments[access.buffer].element;
  return access.is_in_sequence() && is_bare(element) && element.fields[0].of != type::boolean;
}

bool phasing::has_later_copies() const { return std::ranges::any_of(arrays, &array::arrives_later); }

std::uint32_t phasing::run_bytes(std::uint32_t run, std::uint32_t end) const {
  std::uint32_t bytes = 0;
  for (std::uint32_t i = 0; i < arrays.size() && i < end; ++i) {
    if (arrays[i].place == i) bytes += arrays[i].is_flags ? (run + 7) / 8 : run * size_of(arrays[i].of);
  }
  return bytes;
}

phasing direct_phases(const kernel& lowered) {
  phasing made;
  add_rounds(made, lowered.body, find_levels(lowered));
  auto outputs =
      statements_where(lowered.body.statements, [](value_id, const statement& s) { return is_observable(s.code); });
  if (!outputs.empty()) made.phases.push_back({part_of(lowered.body, std::move(outputs)), true});
  return made;
}

phasing shared_phases(const kernel& lowered, std::uint32_t most_bytes, bool stages) {
  phasing made = phase_planner(lowered).run(stages);
  if (made.run_bytes(1) <= most_bytes) return made;
  return stages ? shared_phases(lowered, most_bytes, false) : phasing{};
}

}  // namespace fuselage::detail::fusion
