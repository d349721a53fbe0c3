// Random pipelines against a plain sequential evaluation. A new stage goes into one of the menus in random_graph/.
// PIPELINES says how many of each type to try, FIRST_PIPELINE the seed of the first, and MOST_STAGES how long.
// STRIDED=1 adds to each a stage on a tensor of random shape and strides, and TABLES=1 one from tables.hpp.
#include "random_graph/axes.hpp"
#include "random_graph/numbers.hpp"
#include "random_graph/orders.hpp"
#include "random_graph/outputs.hpp"
#include "random_graph/scans.hpp"
#include "random_graph/tables.hpp"
#include "random_graph/views.hpp"

namespace random_graph {
namespace {

/// A tile is 256 threads with 1 to 16 items in a run, and a group is 32 tiles. A CPU's edges are powers of two.
std::int64_t size_near_an_edge(std::mt19937& bits, unsigned largest_power) {
  const std::int64_t power = std::int64_t{1} << bits() % (largest_power + 1);
  const std::int64_t edge = bits() % 4 == 0 ? 3 * power : power;
  return edge + static_cast<std::int64_t>(bits() % 3) - 1;
}

template <class T>
struct choice {
  const char* name;
  std::function<void(step<T>&)> apply;
  int weight;
  bool takes_indices;
};

template <class T>
std::vector<choice<T>> all_stages() {
  std::vector<choice<T>> all;
  for (const menu<T>& family : {scan_stages<T>(), row_stages<T>(), view_stages<T>(), effect_stages<T>(),
                                order_stages<T>(), axis_stages<T>(), table_stages<T>()}) {
    for (const stage<T>& each : family) all.push_back({each.name, each.apply, each.weight, each.takes_indices});
  }
  for (const menu<word>& family : {map_stages(), reduction_stages()}) {
    for (const stage<word>& each : family) {
      const auto on_words = [apply = each.apply](step<T>& x) {
        const auto as_words = [](const sequence<T>& given) { return sequence<word>{given.lazy_words(), given.items}; };
        step<word> numbers{as_words(x), as_words(x.other), as_words(x.mate), x.k, x.is_faulty};
        apply(numbers);
        x.lazy = numbers.lazy | fl::map(to_item<T>{});
        x.items = std::move(numbers.items);
      };
      all.push_back({each.name, on_words, each.weight, each.takes_indices});
    }
  }
  return all;
}

/// A pipeline, apart from its input's size.
struct recipe {
  unsigned seed;
  std::vector<std::size_t> stages = {};  ///< Positions in `all_stages`.
  std::size_t faulty = ~std::size_t{0};  ///< The one that is given a bad index.
  unsigned way = 0;                      ///< Of evaluating it.
};

template <class T>
step<T> next_step(const std::vector<sequence<T>>& earlier, std::mt19937& bits) {
  const sequence<T>& last = earlier.back();
  const sequence<T>& other = earlier[bits() % earlier.size()];
  const auto is_as_long = [&](const sequence<T>& each) { return each.size() == last.size(); };
  const sequence<T>& mate = is_as_long(other) ? other : *std::find_if(earlier.begin(), earlier.end(), is_as_long);
  return {last, other, mate, 2 + bits() % 8, false};
}

/// With a bad index, an evaluation may throw. If it does not, the item at that index must have had no effect.
template <class T>
void check_pipeline(const recipe& wanted, std::int64_t size) {
  const std::vector<choice<T>> stages = all_stages<T>();
  std::string names;
  for (std::size_t place = 0; place < wanted.stages.size(); ++place)
    names += std::string(stages[wanted.stages[place]].name) + (place == wanted.faulty ? " (bad index) | " : " | ");
  INFO("seed ", wanted.seed, ", ", size, " items: ", names, "output ", wanted.way);

  std::mt19937 bits(wanted.seed);
  const std::int64_t first = bits() % 2;
  words contents(2 * size + 4);
  std::generate(contents.begin(), contents.end(),
                [draw = std::mt19937_64(wanted.seed)]() mutable { return draw() & word_mask<T>; });
  fl::vector<T> arena(items_of<T>(contents));
  std::vector<sequence<T>> earlier{
      {fl::span(arena).subspan(first, size), {contents.begin() + first, contents.begin() + first + size}}};
  try {
    for (std::size_t place = 0; place < wanted.stages.size(); ++place) {
      step<T> x = next_step(earlier, bits);
      x.is_faulty = place == wanted.faulty;
      stages[wanted.stages[place]].apply(x);
      for (word& item : x.items) item &= word_mask<T>;
      earlier.push_back({x.lazy, std::move(x.items)});
    }
    check_outputs(next_step(earlier, bits), wanted.way, arena);
  } catch (const fl::error& thrown) {
    // What the device goes on with after a bad index may have another length, which is reported in its place.
    const bool follows_bad_index =
        wanted.faulty < earlier.size() && (dynamic_cast<const fl::out_of_range*>(&thrown) != nullptr ||
                                           dynamic_cast<const fl::size_mismatch*>(&thrown) != nullptr);
    INFO(std::string(thrown.what()));
    REQUIRE(follows_bad_index);
  }
  if (wanted.faulty < wanted.stages.size()) return forget_errors();
  REQUIRE_NOTHROW(fl::wait());
}

template <class T>
std::size_t first_of_tables(const std::vector<choice<T>>& stages) {
  const std::string_view first = table_stages<T>()[0].name;
  return std::find_if(stages.begin(), stages.end(), [&](const choice<T>& each) { return each.name == first; }) -
         stages.begin();
}

template <class T>
recipe random_recipe(unsigned seed) {
  const std::vector<choice<T>> stages = all_stages<T>();
  std::vector<std::size_t> tickets;
  std::vector<std::size_t> indexed;
  for (std::size_t k = 0; k < stages.size(); ++k) {
    tickets.insert(tickets.end(), stages[k].weight, k);
    if (stages[k].takes_indices) indexed.push_back(k);
  }
  std::mt19937 bits(seed * 64 + word_bits<T> + sizeof(T));
  recipe made{static_cast<unsigned>(bits())};
  made.stages.resize(1 + bits() % setting("MOST_STAGES", 14));
  for (std::size_t& each : made.stages) each = tickets[bits() % tickets.size()];
  made.way = bits() % output_ways;
  if (bits() % 8 == 0) {
    made.faulty = bits() % made.stages.size();
    made.stages[made.faulty] = indexed[bits() % indexed.size()];
  }

  const auto insert = [&](std::size_t stage) {
    const std::size_t place = bits() % (made.stages.size() + 1);
    if (made.faulty < made.stages.size() && place <= made.faulty) ++made.faulty;
    made.stages.insert(made.stages.begin() + static_cast<std::ptrdiff_t>(place), stage);
  };
  std::erase_if(tickets, [&](std::size_t k) { return !std::string_view(stages[k].name).ends_with("random strides"); });
  if (setting("STRIDED", 0) != 0) insert(tickets[bits() % tickets.size()]);
  if (setting("TABLES", 0) != 0) insert(first_of_tables(stages) + bits() % table_stages<T>().size());
  return made;
}

/// Deals the stages out to short pipelines, of which this type takes every `hands`th.
template <class T>
void check_share_of_stages(unsigned hand, unsigned hands) {
  constexpr std::size_t length = 3;
  const std::vector<choice<T>> stages = all_stages<T>();
  const std::size_t pipelines = (stages.size() + length - 1) / length;
  for (unsigned number = hand; number < pipelines; number += hands) {
    recipe made{.seed = number, .way = number % output_ways};
    for (std::size_t k = number; k < stages.size(); k += pipelines) made.stages.push_back(k);
    check_pipeline<T>(made, 70'001);
  }
}

}  // namespace

TEST_CASE("each stage matches a sequential evaluation") {
  forget_errors();
  check_share_of_stages<unsigned>(0, 6);
  check_share_of_stages<padded_item>(1, 6);
  check_share_of_stages<fl::half>(2, 6);
  check_share_of_stages<std::uint8_t>(3, 6);
  check_share_of_stages<std::uint64_t>(4, 6);
  check_share_of_stages<std::uint16_t>(5, 6);
  // The first stage is a scan that does not commute. At this length its look-back crosses several groups of tiles.
  check_pipeline<std::uint64_t>({.seed = 0, .stages = {0}}, 600'001);
}

TEST_CASE_TEMPLATE("random pipelines match a sequential evaluation", T, std::uint8_t, std::uint16_t, unsigned,
                   std::uint64_t, fl::half, padded_item) {
  forget_errors();
  const unsigned first = setting("FIRST_PIPELINE", 0);
  for (unsigned seed = first; seed < first + setting("PIPELINES", 1); ++seed) {
    const recipe wanted = random_recipe<T>(seed);
    std::mt19937 sizes(wanted.seed);
    for (const std::int64_t size : {std::int64_t{wanted.seed % 2}, size_near_an_edge(sizes, 12),
                                    size_near_an_edge(sizes, setting("LARGEST_POWER", 15)), std::int64_t{70'001}})
      check_pipeline<T>(wanted, size);
  }
}

}  // namespace random_graph
