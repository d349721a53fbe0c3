#include "pipelines.hpp"

#include "tests/suite/checks.hpp"

namespace split_test {
namespace {

/// An item's halves a and b stand for x -> (2a + 1)x + b. Composing is associative, and does not commute.
const auto compose = [](auto f, auto g) {
  const auto fa = f >> 16U;
  const auto ga = g >> 16U;
  return (fa * ga * 2U + fa + ga) << 16U | (((ga + ga + 1U) * f + g) & 65535U);
};

/// One item from a tuple, in which the order of the members counts.
const auto mix = fl::map([](auto... member) {
  fl::val<unsigned> all = 0U;
  ((all = all * 31U + fl::cast<unsigned>(member)), ...);
  return all;
});

/// The front of a sequence, as planes of 2 rows of k.
fl::tensor_expr<unsigned, 3> as_planes(const items& x, std::int64_t k) {
  const std::int64_t planes = x.size() / (2 * k);
  return x | fl::slice(0, planes * 2 * k) | fl::reshape(fl::shape{planes, 2, k});
}

const auto low_bits = [](auto v) { return v % 16U; };

std::vector<stage> folds() {
  using x = const items&;
  return {{"map", [](x a, unsigned k) -> items { return a * 157U + k; }},
          {"enumerate", [](x a, unsigned) -> items { return a | fl::enumerate() | mix; }},
          {"random", [](x a, unsigned k) -> items { return a ^ fl::random::bits(a.size(), k); }},
          {"scan", [](x a, unsigned) -> items { return a | fl::scan(compose); }},
          {"exclusive_scan", [](x a, unsigned k) -> items { return a | fl::exclusive_scan(k, compose); }},
          {"two scans", [](x a, unsigned) -> items { return (a | fl::scan(fl::plus)) - (a | fl::scan(fl::maximum)); }},
          {"filter", [](x a, unsigned k) -> items { return a | fl::filter([=](auto v) { return v % k == 0U; }); }},
          {"two filters",
           [](x a, unsigned k) -> items {
             const auto keep = fl::filter([=](auto v) { return v % k != 0U; });
             return (a | keep) * (a | keep | fl::scan(fl::plus));
           }},
          {"unique", [](x a, unsigned) -> items { return a | fl::unique(); }},
          {"adjacent", [](x a, unsigned) -> items { return a | fl::adjacent(compose); }},
          {"scan_by_key", [](x a, unsigned k) -> items { return a | fl::scan_by_key(a % k == 0U, compose); }},
          {"exclusive_scan_by_key",
           [](x a, unsigned k) -> items { return a | fl::exclusive_scan_by_key(a % 64U == 0U, k, compose); }},
          {"reduce_by_key",
           [](x a, unsigned k) -> items {
             return a | fl::reduce_by_key(a, compose, [=](auto p, auto q) { return (p + q) % k != 0U; }) | mix;
           }},
          {"reduce and count",
           [](x a, unsigned k) -> items { return fl::zip(a, a | fl::reduce(k, compose), a | fl::count()) | mix; }},
          {"argmax and find_first",
           [](x a, unsigned k) -> items {
             const auto padded = fl::concat(a, fl::full(1, k));
             return fl::zip(a, padded | fl::argmax(), a | fl::find_first([=](auto v) { return v % 50U == k; })) | mix;
           }},
          {"sum of halves",
           [](x a, unsigned) -> items {
             return a + fl::cast<unsigned>(fl::cast<fl::half>(a % 4U) | fl::scan(fl::plus) |
                                           fl::map([](auto v) { return fl::minimum(fl::cast<float>(v), 6e4F); }));
           }},
          {"expand", [](x a, unsigned) -> items { return a | fl::expand(a % 3U); }}};
}

std::vector<stage> views() {
  using x = const items&;
  using at = fl::offset<3>;
  return {
      {"slice",
       [](x a, unsigned k) -> items { return a | fl::slice(a.size() / 3, a.size() - a.size() / 5, k % 3 + 1); }},
      {"reverse", [](x a, unsigned) -> items { return a | fl::reverse(); }, false, true},
      {"concat with itself", [](x a, unsigned) -> items { return fl::concat(a, a + 1U); }, false, true},
      {"concat with a few", [](x a, unsigned k) -> items { return fl::concat(fl::iota<unsigned>(k % 2), a); }},
      {"stencil",
       [](x a, unsigned k) -> items { return a + (a | fl::stencil(fl::edge::constant(k), -3, 0, 2) | mix); }},
      {"valid stencil", [](x a, unsigned) -> items { return a | fl::stencil(fl::edge::valid, -1, 4) | mix; }},
      {"wrapping stencil", [](x a, unsigned) -> items { return a | fl::stencil(fl::edge::wrap, -5, 2) | mix; }, false,
       true},
      {"3-D stencil",
       [](x a, unsigned k) -> items {
         return as_planes(a, k) | fl::stencil(fl::edge::clamp, at{-2, 0, 1}, at{1, -1, 0}) | mix | fl::flatten();
       }},
      {"two stencils that share their input, and a position",
       [](x a, unsigned k) -> items {
         const auto step = fl::stencil(fl::edge::clamp, fl::offset{-1, 1}, fl::offset{2, 0}) | mix;
         const auto once = as_planes(a, k) | fl::reshape(fl::shape{a.size() / (2 * k) * 2, std::int64_t{k}}) | step;
         return (once + (once | step)) | fl::flatten() | fl::enumerate() | mix;
       }},
      {"stencils of two edge rules, and a position between",
       [](x a, unsigned) -> items {
         const auto wrap = fl::stencil(fl::edge::wrap, -1, 2) | mix;
         return a | wrap | fl::enumerate() | mix | wrap | fl::stencil(fl::edge::clamp, -2, 1) | mix;
       },
       true},
      {"a gather that fails at a false edge",
       [](x a, unsigned k) -> items {
         const auto position = fl::iota(a.size());
         const auto gap = [](auto left, auto own) {
           return fl::select(own.second == 0, 0, own.second - left.second - 1);
         };
         return a + (fl::full(1, k) | fl::gather(fl::zip(a, position) | fl::map([](auto v, auto i) {
                                                   return std::pair{v, i};
                                                 }) |
                                                 fl::stencil(fl::edge::clamp, -1, 0) | fl::map(gap)));
       }},
      {"reduction of a stencil",
       [](x a, unsigned k) -> items {
         return a + (a | fl::stencil(fl::edge::clamp, -1, 3) | mix | fl::reduce(k, compose));
       }},
      {"sliding", [](x a, unsigned k) -> items { return a | fl::sliding(k, compose); }},
      {"per_row",
       [](x a, unsigned k) -> items {
         return as_planes(a, k) | fl::flatten() |
                fl::per_row(k, [](auto row) { return (row | fl::scan(compose)) - (row | fl::max()); });
       }},
      {"along the middle axis",
       [](x a, unsigned k) -> items { return as_planes(a, k) | fl::along(1, fl::reduce(compose)) | fl::flatten(); }},
      {"along the first axis, and broadcast",
       [](x a, unsigned k) -> items {
         const auto planes = as_planes(a, k);
         return (planes + (planes | fl::along(0, fl::reduce(k, compose)))) | fl::flatten();
       }},
      {"scans along the first axis",
       [](x a, unsigned k) -> items {
         const auto both = [=](auto line) {
           return (line | fl::scan(compose)) ^ (line | fl::exclusive_scan(k, compose));
         };
         return as_planes(a, k) | fl::along(0, both) | fl::flatten();
       }},
      {"stencils, a slice and a total along the first axis",
       [](x a, unsigned k) -> items {
         const auto pipeline = [=](auto line) {
           const auto near =
               line | fl::stencil(fl::edge::constant(k), -1, 2) | mix | fl::stencil(fl::edge::valid, -3, -2) | mix;
           return (near | fl::slice(near.size() / 4, near.size(), 2) | fl::enumerate() | mix) +
                  (line | fl::reduce(k, compose));
         };
         return as_planes(a, k) | fl::along(0, pipeline) | fl::flatten();
       }},
      {"a broadcast row, and indices",
       [](x a, unsigned k) -> items {
         const auto planes = as_planes(a, k);
         return (planes * fl::iota<unsigned>(k) + (fl::indices(planes.shape()) | mix)) | fl::flatten();
       }},
      {"permute the inner axes",
       [](x a, unsigned k) -> items { return as_planes(a, k) | fl::permute(0, 2, 1) | fl::flatten(); }}};
}

std::vector<stage> tables() {
  using x = const items&;
  return {{"gather and search",
           [](x a, unsigned k) -> items {
             const auto table = fl::iota<unsigned>(16) * k;
             return fl::zip(a, table | fl::gather(a % 16U), (a % 100U) | fl::lower_bound(table)) | mix;
           }},
          {"histogram",
           [](x a, unsigned) -> items {
             return a + fl::cast<unsigned>((a % 20U) | fl::histogram(16, 0, 16) | fl::gather(a % 16U));
           }},
          {"reduce_by_index",
           [](x a, unsigned k) -> items {
             return a + (a | fl::reduce_by_index(a % 13U, 16, k, compose) | fl::gather(a % 16U));
           }},
          {"top_k",
           [](x a, unsigned k) -> items {
             return a + (a | fl::top_k(k, [](auto p, auto q) { return p % 8U < q % 8U; }) | fl::reduce(k, compose));
           }},
          {"group_by", [](x a, unsigned k) -> items { return a | fl::group_by(a % (k * k * k), compose) | mix; }},
          {"distinct", [](x a, unsigned) -> items { return (a % 300U) | fl::distinct(); }},
          {"join",
           [](x a, unsigned k) -> items {
             return a | fl::join(fl::lookup_table(fl::iota<unsigned>(3 * k), low_bits), low_bits) | mix;
           }},
          {"join of two sides in parts",
           [](x a, unsigned k) -> items {
             const auto key = [](auto v) { return v % 4001U; };
             const fl::lookup_table few(a | fl::filter([](auto v) { return v % 4U == 0U; }), key);
             return a | fl::left_join(few, key, k) | mix;
           }},
          {"sort", [](x a, unsigned) -> items { return a | fl::sort(fl::greater); }, true},
          {"sort_by", [](x a, unsigned k) -> items { return a | fl::sort_by([=](auto v) { return v % k; }); }, true}};
}

}  // namespace

const std::vector<stage>& all_stages() {
  static const std::vector<stage> all = [] {
    std::vector<stage> joined;
    for (const std::vector<stage>& family : {folds(), views(), tables()})
      joined.insert(joined.end(), family.begin(), family.end());
    return joined;
  }();
  return all;
}

items pipeline::operator()(items x) const {
  for (const stage* each : stages) x = each->apply(x, k);
  return x;
}

std::string pipeline::name() const {
  std::string text = "k = " + std::to_string(k);
  for (const stage* each : stages) text += std::string(" | ") + each->name;
  return text;
}

void each_random_pipeline(bool is_for_ranks, const std::function<void(const pipeline&, std::mt19937&)>& check) {
  const unsigned first = setting("FIRST_PIPELINE", 0);
  for (unsigned seed = first; seed < first + setting("PIPELINES", 1); ++seed) {
    std::mt19937 bits(seed);
    pipeline made{{}, 2 + static_cast<unsigned>(bits() % 8)};
    for (const std::size_t length = 1 + bits() % setting("MOST_STAGES", 4); made.stages.size() < length;) {
      const stage& next = all_stages()[bits() % all_stages().size()];
      if (is_for_ranks || (!next.is_for_ranks && (made.stages.empty() || !next.is_first_in_chunks)))
        made.stages.push_back(&next);
    }
    INFO("seed ", seed);
    check(made, bits);
  }
}

std::vector<unsigned> random_items(std::int64_t length, std::mt19937& bits) {
  std::vector<unsigned> all(length);
  unsigned last = 0;
  for (unsigned& each : all) each = last = bits() % 3 == 0 ? last : bits();
  return all;
}

}  // namespace split_test
