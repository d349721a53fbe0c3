// Calls whose inputs hold As and Bs, and whose outputs hold Outs. The including file names the library `lib`, its
// `vector`, and the comparator `ascending` for sorts.

template <mix Mix, class A, class B, class Out>
class mixed_calls {
 public:
  static void add_to(mixed_trials& made, const std::string& types) {
    std::size_t count = 0;
    mixed_calls(sample(0), {}).each([&](const char* name, bool orders, const auto&) {
      const auto run = [wanted = count++](const sample& given, const lengths& room) {
        return mixed_calls(given, room).run(wanted);
      };
      made.push_back({name + (" for " + types), orders && allows_nan, run});
    });
  }

 private:
  using visitor = std::function<void(const char*, bool, const std::function<void()>&)>;

  /// C++ does not say what a NaN gives as an integer.
  static constexpr bool allows_nan = std::is_floating_point_v<Out>;

  mixed_calls(const sample& given, const lengths& room)
      : n(given.size(0)),
        m(given.size(1)),
        a_(given.items<A>(0, n, allows_nan)),
        b_(given.items<B>(1, std::max(n, m), allows_nan)),
        rising_(given.sorted<A>(2, n, allows_nan)),
        also_rising_(given.sorted<B>(3, m, allows_nan)),
        out_(room[0]),
        more_(room[1]),
        an_a(given.items<A>(4, 1, allows_nan)[0]),
        a_b(given.items<B>(5, 1, allows_nan)[0]),
        start(given.items<Out>(6, 1, allows_nan)[0]) {}

  findings run(std::size_t wanted) {
    each([&](const char*, bool, const auto& call) { wanted-- == 0 ? call() : void(); });
    keep(a_, n), keep(b_, b_.size()), keep(rising_, n), keep(also_rising_, m);
    keep(out_, found_.written[0]), keep(more_, found_.written[1]);
    return found_;
  }

  template <class T>
  void keep(const vector<T>& items, std::ptrdiff_t count) {
    const lib::host_vector<T> copy = items;
    found_.numbers.insert(found_.numbers.end(), copy.begin(), copy.begin() + std::min(count, std::ssize(copy)));
  }

  void value(long double x) { found_.numbers.push_back(x); }

  template <class It, class Found>
  void place(const It& first, const Found& found) {
    if constexpr (std::is_same_v<It, Found>) {
      value(found - first);
    } else {
      value(found.first - first), value(found.second - first);
    }
  }

  template <class End>
  void ends(const End& end) {
    if constexpr (requires { end.second; }) {
      found_.written = {end.first - out, end.second - more};
    } else {
      found_.written = {end - out, 0};
    }
  }

#define VISIT(mixes, orders, ...) \
  if constexpr (all_mixes || (Mix & (mixes)) != 0) visit(#__VA_ARGS__, orders, [&] { __VA_ARGS__; })
#define CALL(mixes, ...) VISIT(mixes, false, __VA_ARGS__)
#define ORDER(mixes, ...) VISIT(mixes, true, __VA_ARGS__)
#define TWO rising, rising + n, also_rising, also_rising + m

  void each(const visitor& visit) { maps(visit), reductions(visit), scans(visit), compaction(visit), ordering(visit); }

  // clang-format off
  void maps([[maybe_unused]] const visitor& visit) {
    CALL(none, ends(lib::copy(a, a + n, out)));
    CALL(none, ends(lib::reverse_copy(b, b + m, out)));
    CALL(none, ends(lib::fill_n(out, n, a_b)));
    CALL(none, ends(lib::transform(a, a + n, b, out, lib::plus<>())));
    CALL(reals, ends(lib::transform(a, a + n, b, out, lib::minimum<Out>())));
    CALL(none, ends(lib::transform(a, a + n, b, out, lib::maximum<Out>())));
    CALL(none, ends(lib::replace_copy(a, a + n, out, an_a, A(7))));
    CALL(none, lib::replace(a, a + n, a_b, B(7)));
    CALL(narrow, ends(lib::adjacent_difference(a, a + n, out, lib::minus<>())));
    CALL(none, ends(lib::adjacent_difference(a, a + n, out)));
  }

  void reductions([[maybe_unused]] const visitor& visit) {
    CALL(none, value(lib::reduce(a, a + n)));
    CALL(none, value(lib::reduce(a, a + n, start)));
    CALL(reals, value(lib::reduce(a, a + n, an_a, lib::minimum<A>())));
    CALL(none, value(lib::reduce(b, b + m, a_b, lib::maximum<B>())));
    CALL(truncated, value(lib::transform_reduce(a, a + n, lib::negate<A>(), start, lib::plus<>())));
    CALL(none, value(lib::inner_product(a, a + n, b, start)));
    CALL(signs, value(lib::count(a, a + n, a_b)));
    CALL(none, place(a, lib::find(a, a + n, a_b)));
    CALL(none, value(lib::equal(a, a + n, b)));
    CALL(none, place(a, lib::mismatch(a, a + n, b, lib::not_equal_to<>()).first));
    CALL(reals, place(a, lib::minmax_element(a, a + n)));
    CALL(none, place(a, lib::min_element(a, a + n, lib::greater<Out>())));
    CALL(none, place(b, lib::max_element(b, b + m)));
  }

  void scans([[maybe_unused]] const visitor& visit) {
    CALL(none, ends(lib::inclusive_scan(a, a + n, out)));
    CALL(none, ends(lib::inclusive_scan(a, a + n, out, start, lib::plus<>())));
    CALL(reals, ends(lib::inclusive_scan(a, a + n, out, lib::maximum<A>())));
    CALL(truncated, ends(lib::exclusive_scan(a, a + n, out, start)));
    CALL(none, ends(lib::exclusive_scan(a, a + n, out, an_a, lib::minimum<A>())));
    CALL(none, ends(lib::transform_inclusive_scan(a, a + n, out, lib::negate<A>(), lib::plus<Out>())));
    CALL(none, ends(lib::transform_exclusive_scan(a, a + n, out, lib::negate<A>(), start, lib::plus<>())));
    CALL(none, ends(lib::inclusive_scan_by_key(b, b + n, a, out)));
    CALL(none, ends(lib::inclusive_scan_by_key(rising, rising + n, a, out, lib::equal_to<A>(), lib::minimum<A>())));
    CALL(none, ends(lib::exclusive_scan_by_key(b, b + n, a, out, start)));
    CALL(truncated, ends(lib::reduce_by_key(b, b + n, a, out, more)));
    CALL(none, ends(lib::reduce_by_key(rising, rising + n, a, out, more, lib::equal_to<A>(), lib::maximum<A>())));
  }

  void compaction([[maybe_unused]] const visitor& visit) {
    CALL(none, ends(lib::copy_if(a, a + n, b, out, _1 > B(0))));
    CALL(none, ends(lib::remove_copy(a, a + n, out, a_b)));
    CALL(none, place(a, lib::remove(a, a + n, a_b)));
    CALL(narrow, ends(lib::stable_partition_copy(a, a + n, out, more, _1 > an_a)));
    CALL(none, place(a, lib::stable_partition(a, a + n, _1 > an_a)));
    CALL(none, place(a, lib::unique(a, a + n)));
    CALL(none, ends(lib::unique_copy(rising, rising + n, out)));
    CALL(none, ends(lib::unique_by_key_copy(a, a + n, b, out, more)));
  }

  void ordering([[maybe_unused]] const visitor& visit) {
    ORDER(none, lib::stable_sort(b, b + m, ascending<Out>()));
    ORDER(reals, lib::stable_sort_by_key(a, a + n, b, ascending<A>()));
    ORDER(none, place(a, lib::is_sorted_until(a, a + n)));
    ORDER(none, value(lib::is_sorted(rising, rising + n)));
    ORDER(reals, place(rising, lib::equal_range(rising, rising + n, a_b)));
    ORDER(none, value(lib::binary_search(rising, rising + n, a_b)));
    ORDER(none, ends(lib::lower_bound(rising, rising + n, b, b + m, out)));
    ORDER(none, ends(lib::upper_bound(rising, rising + n, b, b + m, out, lib::less<Out>())));
    ORDER(none, ends(lib::binary_search(rising, rising + n, b, b + m, out)));
    ORDER(signs, ends(lib::merge(TWO, out, lib::less<Out>())));
    ORDER(none, ends(lib::merge(rising, rising + n, rising + n / 2, rising + n, out)));
    ORDER(none, ends(lib::set_union(TWO, out, lib::less<Out>())));
    ORDER(wide, ends(lib::set_intersection(TWO, out, lib::less<Out>())));
    ORDER(none, ends(lib::set_difference(TWO, out, lib::less<Out>())));
    ORDER(none, ends(lib::set_symmetric_difference(TWO, out, lib::less<Out>())));
    ORDER(none, ends(lib::merge_by_key(TWO, a, b, out, more, lib::less<Out>())));
    ORDER(reals, ends(lib::set_union_by_key(TWO, a, b, out, more, lib::less<Out>())));
    ORDER(none, ends(lib::set_intersection_by_key(TWO, a, out, more, lib::less<Out>())));
    ORDER(none, ends(lib::set_difference_by_key(TWO, a, b, out, more, lib::less<Out>())));
    ORDER(none, ends(lib::set_symmetric_difference_by_key(TWO, a, b, out, more, lib::less<Out>())));
  }
  // clang-format on
#undef TWO
#undef ORDER
#undef CALL
#undef VISIT

  int n, m;
  vector<A> a_;
  vector<B> b_;
  vector<A> rising_;
  vector<B> also_rising_;
  vector<Out> out_, more_;
  A an_a;
  B a_b;
  Out start;
  typename vector<A>::iterator a = a_.begin(), rising = rising_.begin();
  typename vector<B>::iterator b = b_.begin(), also_rising = also_rising_.begin();
  typename vector<Out>::iterator out = out_.begin(), more = more_.begin();
  findings found_;
};

inline mixed_trials all_mixed_calls() {
  mixed_trials made;
  mixed_calls<signs, int, unsigned, std::int64_t>::add_to(made, "int, unsigned and int64");
  mixed_calls<reals, float, double, double>::add_to(made, "float, double and double");
  mixed_calls<wide, std::int64_t, float, std::int64_t>::add_to(made, "int64, float and int64");
  mixed_calls<narrow, std::uint8_t, std::int8_t, int>::add_to(made, "uint8, int8 and int");
  mixed_calls<truncated, float, int, int>::add_to(made, "float, int and int");
  return made;
}
