// Every overload of every algorithm. The including file names the library `lib` and its `vector`, and defines ON as
// nothing, or as a policy and a comma. It may do so several times, each in a namespace of its own.

class calls {
  using iterator = vector<int>::iterator;

 public:
  static trials all() {
    trials made;
    std::vector<std::string> names;
    calls(arena(0, 0)).each([&](const char* name, const auto&) { names.emplace_back(name); });
    for (std::size_t wanted = 0; wanted < names.size(); ++wanted)
      made.push_back({names[wanted], [wanted](const arena& given) { return calls(given).run(wanted); }});
    return made;
  }

 private:
  using visitor = std::function<void(const char*, const std::function<void()>&)>;

  explicit calls(const arena& given) : given_(given), items_(given.items.begin(), given.items.end()) {}

  outcome run(std::size_t wanted) {
    each([&](const char*, const auto& call) { wanted-- == 0 ? call() : void(); });
    const lib::host_vector<int> after = items_;
    return {returned_, {after.begin(), after.end()}};
  }

  template <class X>
  void note(const X& x) {
    if constexpr (std::is_arithmetic_v<X>) {
      returned_.push_back(static_cast<std::int64_t>(x * 4));
    } else if constexpr (requires { x.second; }) {
      note(x.first), note(x.second);
    } else if constexpr (std::is_same_v<X, iterator>) {
      returned_.push_back(x - items_.begin());
    } else if constexpr (requires { x.get_iterator_tuple(); }) {
      note(lib::get<0>(x.get_iterator_tuple())), note(lib::get<1>(x.get_iterator_tuple()));
    } else {
      note(x.base());
    }
  }

  template <class Call>
  void note_result_of(const Call& call) {
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
    } else {
      note(call());
    }
  }

  /// For results whose order Thrust leaves open.
  void sort_sides(iterator first, iterator middle, iterator last) {
    note(middle);
    lib::sort(first, middle, _1 < _2);
    lib::sort(middle, last, _1 < _2);
  }

  iterator at(arena::range which) { return items_.begin() + given_.start_of(which); }

  void each(const visitor& visit) {
    elementwise(visit), copying(visit), reductions(visit), scans(visit), compaction(visit), ordering(visit);
    merging(visit), iterators(visit);
  }

#define CALL(name, ...) \
  visit(#name "(" #__VA_ARGS__ ")", [&] { note_result_of([&] { return lib::name(ON __VA_ARGS__); }); })

  // clang-format off
  void elementwise(const visitor& visit) {
    CALL(for_each, a, a + n, triple_in_place);
    CALL(for_each_n, a, n, triple_in_place);
    CALL(fill, out, out + n, 7);
    CALL(fill_n, out, n, 7.9);
    CALL(generate, out, out + n, [] { return 11; });
    CALL(generate_n, out, n, [] { return 11; });
    CALL(sequence, out, out + n);
    CALL(sequence, out, out + n, 5);
    CALL(sequence, out, out + n, 0.5, -1.5);
    CALL(tabulate, out, out + n, triple);
    CALL(uninitialized_fill, out, out + n, 7);
    CALL(uninitialized_fill_n, out, n, 7);
    CALL(transform, a, a + n, out, triple);
    CALL(transform, a, a + n, a, lib::negate<int>());
    CALL(transform, a, a + n, b, out, lib::minus<int>());
    CALL(transform, a, a + n, b, b, 2 * _1 - _2);
    CALL(transform_if, a, a + n, out, triple, odd);
    CALL(transform_if, a, a + n, a, triple, odd);
    CALL(transform_if, a, a + n, b, out, triple, odd);
    CALL(transform_if, a, a + n, b, flags, out, lib::minus<int>(), odd);
    CALL(swap_ranges, a, a + n, b);
    CALL(replace, runs, runs + n, 1, -1);
    CALL(replace_if, a, a + n, odd, 0);
    CALL(replace_if, a, a + n, b, odd, 0);
    CALL(replace_copy, runs, runs + n, out, 1, -1);
    CALL(replace_copy_if, a, a + n, out, odd, 0);
    CALL(replace_copy_if, a, a + n, b, out, odd, 0);
  }

  void copying(const visitor& visit) {
    CALL(copy, a, a + n, out);
    CALL(copy_n, a, n, out);
    CALL(uninitialized_copy, a, a + n, out);
    CALL(uninitialized_copy_n, a, n, out);
    CALL(gather, places, places + n, a, out);
    CALL(gather_if, places, places + n, flags, a, out);
    CALL(gather_if, a, a + n, a, b, out, _1 >= 0 && _1 < n);
    CALL(scatter, a, a + n, places, out);
    CALL(scatter_if, a, a + n, places, flags, out);
    CALL(scatter_if, a, a + n, places, b, out, odd);
    CALL(reverse, a, a + n);
    CALL(reverse_copy, a, a + n, out);
    visit("shuffle", [&] { lib::shuffle(ON a, a + n, lib::default_random_engine()), sort_sides(a, a, a + n); });
    visit("shuffle_copy", [&] { lib::shuffle_copy(ON a, a + n, out, lib::default_random_engine()), sort_sides(out, out, out + n); });
  }

  void reductions(const visitor& visit) {
    CALL(reduce, a, a + n);
    CALL(reduce, a, a + n, 0.25);
    CALL(reduce, a, a + n, static_cast<unsigned char>(3));
    CALL(reduce, a, a + n, -1000, lib::maximum<int>());
    CALL(transform_reduce, a, a + n, triple, 5, lib::bit_xor<int>());
    CALL(inner_product, a, a + n, b, 5);
    CALL(inner_product, a, a + n, b, 500, lib::minimum<int>(), lib::minus<int>());
    CALL(count, a, a + n, 3);
    CALL(count_if, a, a + n, odd);
    CALL(min_element, a, a + n);
    CALL(min_element, a, a + n, by_tens);
    CALL(max_element, a, a + n);
    CALL(max_element, a, a + n, by_tens);
    CALL(max_element, a, a + n, lib::greater<int>());
    CALL(minmax_element, a, a + n);
    CALL(minmax_element, a, a + n, by_tens);
    CALL(all_of, a, a + n, _1 < 99);
    CALL(any_of, a, a + n, _1 > 98);
    CALL(none_of, a, a + n, _1 > 98);
    CALL(equal, a, a + n, a);
    CALL(equal, a, a + n, b);
    CALL(equal, rising, rising + n, rising + n / 2, lib::less_equal<int>());
    CALL(mismatch, rising, rising + n, also_rising);
    CALL(mismatch, a, a + n, b, _1 != _2);
    CALL(find, places, places + n, n / 2);
    CALL(find, a, a + n, 1000);
    CALL(find_if, rising, rising + n, _1 > n / 3);
    CALL(find_if_not, rising, rising + n, _1 < n / 3);
    CALL(is_sorted, a, a + n);
    CALL(is_sorted, rising, rising + n);
    CALL(is_sorted, rising, rising + n, by_tens);
    CALL(is_sorted_until, rising, rising + n + 1);
    CALL(is_sorted_until, a, a + n, by_tens);
    CALL(is_partitioned, a, a + n, odd);
    CALL(is_partitioned, rising, rising + n, _1 < n / 3);
    CALL(partition_point, rising, rising + n, _1 < n / 3);
  }

  void scans(const visitor& visit) {
    CALL(inclusive_scan, a, a + n, out);
    CALL(inclusive_scan, a, a + n, a, lib::maximum<int>());
    CALL(inclusive_scan, a, a + n, out, 5, lib::plus<int>());
    CALL(exclusive_scan, a, a + n, a);
    CALL(exclusive_scan, a, a + n, out, 0.5);
    CALL(exclusive_scan, a, a + n, out, 5, last_odd);
    CALL(transform_inclusive_scan, a, a + n, a, triple, lib::plus<int>());
    CALL(transform_inclusive_scan, a, a + n, out, triple, 5, lib::plus<int>());
    CALL(transform_exclusive_scan, a, a + n, a, triple, 5, lib::plus<int>());
    CALL(adjacent_difference, a, a + n, out);
    CALL(adjacent_difference, a, a + n, a, 2 * _1 + _2);
    CALL(inclusive_scan_by_key, runs, runs + n, a, out);
    CALL(inclusive_scan_by_key, runs, runs + n, a, runs, same_half);
    CALL(inclusive_scan_by_key, runs, runs + n, a, a, same_half, last_odd);
    CALL(exclusive_scan_by_key, runs, runs + n, a, out);
    CALL(exclusive_scan_by_key, runs, runs + n, a, a, 5);
    CALL(exclusive_scan_by_key, runs, runs + n, a, out, 5, same_half);
    CALL(exclusive_scan_by_key, runs, runs + n, a, out, 5, same_half, last_odd);
    CALL(reduce_by_key, runs, runs + n, a, out, more);
    CALL(reduce_by_key, runs, runs + n, a, out, more, same_half);
    CALL(reduce_by_key, runs, runs + n, a, out, more, same_half, last_odd);
  }

  void compaction(const visitor& visit) {
    CALL(copy_if, a, a + n, out, odd);
    CALL(copy_if, a, a + n, b, out, odd);
    CALL(remove_copy, runs, runs + n, out, 1);
    CALL(remove_copy_if, a, a + n, out, odd);
    CALL(remove_copy_if, a, a + n, b, out, odd);
    CALL(remove, runs, runs + n, 1);
    CALL(remove_if, a, a + n, odd);
    CALL(remove_if, a, a + n, b, odd);
    CALL(unique, runs, runs + n);
    CALL(unique, runs, runs + n, same_half);
    CALL(unique_copy, runs, runs + n, out);
    CALL(unique_copy, runs, runs + n, out, same_half);
    CALL(unique_count, runs, runs + n);
    CALL(unique_count, runs, runs + n, same_half);
    CALL(unique_by_key, runs, runs + n, a);
    CALL(unique_by_key, runs, runs + n, a, same_half);
    CALL(unique_by_key_copy, runs, runs + n, a, out, more);
    CALL(unique_by_key_copy, runs, runs + n, a, out, more, same_half);
    CALL(stable_partition, a, a + n, odd);
    CALL(stable_partition, a, a + n, b, odd);
    CALL(stable_partition_copy, a, a + n, out, more, odd);
    CALL(stable_partition_copy, a, a + n, b, out, more, odd);
    CALL(partition_copy, a, a + n, out, more, odd);
    CALL(partition_copy, a, a + n, b, out, more, odd);
    visit("partition", [&] { sort_sides(a, lib::partition(ON a, a + n, odd), a + n); });
    visit("partition", [&] { sort_sides(a, lib::partition(ON a, a + n, b, odd), a + n); });
  }

  void ordering(const visitor& visit) {
    // Thrust 3.0.1's CPU radix sort puts negative ints last, so the natural order is compared on the others.
    CALL(sort, naturals, naturals + n);
    CALL(sort, naturals, naturals + n, lib::greater<int>());
    CALL(stable_sort, naturals, naturals + n);
    CALL(stable_sort, a, a + n, by_tens);
    CALL(sort_by_key, places, places + n, a);
    CALL(sort_by_key, places, places + n, a, lib::greater<int>());
    CALL(stable_sort_by_key, naturals, naturals + n, b);
    CALL(stable_sort_by_key, a, a + n, b, by_tens);
    CALL(lower_bound, rising, rising + n, n / 3);
    CALL(lower_bound, rising, rising + n, n / 3, by_tens);
    CALL(lower_bound, rising, rising + n, places, places + n, out);
    CALL(lower_bound, rising, rising + n, places, places + n, out, by_tens);
    CALL(upper_bound, rising, rising + n, n / 3);
    CALL(upper_bound, rising, rising + n, n / 3, by_tens);
    CALL(upper_bound, rising, rising + n, places, places + n, out);
    CALL(upper_bound, rising, rising + n, places, places + n, out, by_tens);
    CALL(binary_search, rising, rising + n, n / 3);
    CALL(binary_search, rising, rising + n, n / 3, by_tens);
    CALL(binary_search, rising, rising + n, places, places + n, out);
    CALL(binary_search, rising, rising + n, places, places + n, out, by_tens);
    CALL(equal_range, rising, rising + n, n / 3);
    CALL(equal_range, rising, rising + n, n / 3, by_tens);
  }

  void merging(const visitor& visit) {
#define TWO rising, rising + n, also_rising, also_rising + n / 2
    CALL(merge, TWO, out);
    CALL(merge, TWO, out, by_tens);
    CALL(merge_by_key, TWO, a, b, out, more);
    CALL(merge_by_key, TWO, a, b, out, more, by_tens);
    CALL(set_union, TWO, out);
    CALL(set_union, TWO, out, by_tens);
    CALL(set_union_by_key, TWO, a, b, out, more);
    CALL(set_union_by_key, TWO, a, b, out, more, by_tens);
    CALL(set_intersection, TWO, out);
    CALL(set_intersection, TWO, out, by_tens);
    CALL(set_intersection_by_key, TWO, a, out, more);
    CALL(set_intersection_by_key, TWO, a, out, more, by_tens);
    CALL(set_difference, TWO, out);
    CALL(set_difference, TWO, out, by_tens);
    CALL(set_difference_by_key, TWO, a, b, out, more);
    CALL(set_difference_by_key, TWO, a, b, out, more, by_tens);
    CALL(set_symmetric_difference, TWO, out);
    CALL(set_symmetric_difference, TWO, out, by_tens);
    CALL(set_symmetric_difference_by_key, TWO, a, b, out, more);
    CALL(set_symmetric_difference_by_key, TWO, a, b, out, more, by_tens);
  }

  // Each kind of iterator is read, written in order, written by a compaction, and changed in place.
  void iterators(const visitor& visit) {
    const auto count = lib::make_counting_iterator(-3);
    const auto pairs = lib::make_zip_iterator(a, b);
    const auto outs = lib::make_zip_iterator(out, more);
    const auto back = lib::make_reverse_iterator(a + n);
    const auto mixed = lib::make_permutation_iterator(a, places);
    const auto tripled = lib::make_transform_iterator(a, triple);
    const auto tripling = lib::make_transform_output_iterator(out, triple);
    const auto shifted = lib::make_transform_input_output_iterator(a, _1 + 1, _1 - 1);
    const auto discard = lib::make_discard_iterator();
    const auto add_pair = [](auto both) { lib::get<0>(both) += lib::get<1>(both); };
    const auto spread = lib::make_tabulate_output_iterator([to = out](auto i, auto x) { to[2 * i] = x; });

    CALL(transform, count, count + n, lib::make_constant_iterator(4), out, lib::multiplies<int>());
    CALL(copy_if, count, count + n, a, out, odd);
    CALL(copy, pairs, pairs + n, outs);
    CALL(for_each, pairs, pairs + n, add_pair);
    CALL(transform, pairs, pairs + n, out, lib::make_zip_function(lib::minus<int>()));
    CALL(copy_if, pairs, pairs + n, flags, outs, odd);
    CALL(sort, pairs, pairs + n);
    CALL(unique, lib::make_zip_iterator(runs, flags), lib::make_zip_iterator(runs + n, flags + n));
    CALL(max_element, pairs, pairs + n);
    CALL(reverse_copy, pairs, pairs + n, outs);
    CALL(find, pairs, pairs + n, lib::make_tuple(3, 4));
    CALL(inclusive_scan, back, back + n, back);
    CALL(adjacent_difference, back, back + n, back);
    CALL(remove_if, back, back + n, odd);
    CALL(sort, back, back + n, by_tens);
    CALL(copy_if, b, b + n, back, odd);
    CALL(set_union, TWO, lib::make_reverse_iterator(out + 2 * n));
    CALL(transform, mixed, mixed + n, mixed, triple);
    CALL(adjacent_difference, mixed, mixed + n, mixed);
    CALL(stable_sort_by_key, mixed, mixed + n, b, by_tens);
    CALL(stable_partition, mixed, mixed + n, odd);
    CALL(reduce_by_key, tripled, tripled + n, mixed, discard, out);
    CALL(reduce_by_key, runs, runs + n, a, tripling, lib::make_permutation_iterator(more, places));
    CALL(lower_bound, lib::make_transform_iterator(rising, triple), lib::make_transform_iterator(rising + n, triple), n);
    CALL(exclusive_scan, a, a + n, tripling, 0);
    CALL(copy_if, a, a + n, discard, odd);
    CALL(partition_copy, a, a + n, discard, tripling, odd);
    CALL(transform, shifted, shifted + n, shifted, triple);
    CALL(copy_if, a, a + n, spread, odd);
    CALL(inclusive_scan, a, a + n, spread);
    CALL(reduce, lib::offset_iterator(a, n / 2), lib::offset_iterator(a, n / 2) + n / 2);
    CALL(reduce, lib::offset_iterator(a, places), lib::offset_iterator(a, places) + n / 2);
#undef TWO
  }
  // clang-format on
#undef CALL

  const arena& given_;
  vector<int> items_;
  std::vector<std::int64_t> returned_;
  int n = given_.size;
  iterator a = at(arena::a), b = at(arena::b), flags = at(arena::flags), runs = at(arena::runs);
  iterator places = at(arena::places), rising = at(arena::rising), also_rising = at(arena::also_rising);
  iterator out = at(arena::out), more = at(arena::more), naturals = at(arena::naturals);
};
