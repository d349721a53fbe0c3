// Sorts, merges, set operations and the histogram. Each result is compared with the tuned peer's.
#include "bench.hpp"
#include "ordering_peers.hpp"

namespace {

using words = fl::vector<unsigned>;

class ordering_table {
 public:
  ordering_table(int size, const row_printer& printer)
      : size_(size),
        printer_(printer),
        x_(random_floats(size, 1)),
        source_(size),
        payload_(random_words(3)),
        keys_(size),
        values_(size),
        out_(size),
        out_values_(size) {}

  void print() {
    fl::vector<std::int64_t> counts(histogram_bins);
    print_row(
        "histogram", 4, [&] { counts = x_ | fl::histogram(histogram_bins, -1.0F, 1.0F); },
        [&] { return ((counts == front(keys_, histogram_bins)) | fl::all()).get(); });

    source_ = random_words(1);
    print_row(
        "sort_32m", 36.0 / 8,
        [&] { fl::eval(front(source_, size_ / 8) | fl::sort() | fl::store(front(out_, size_ / 8))); },
        agrees_on(size_ / 8));
    print_row(
        "sort", 36, [&] { out_ = source_ | fl::sort(); }, agrees_on(size_));
    const auto by_key = fl::sort_by([](auto key, auto) { return key; });
    print_row(
        "sort_by_key", 68, [&] { fl::eval(fl::zip(source_, payload_) | by_key | fl::store(out_, out_values_)); },
        [&] { return ((out_ == keys_ && out_values_ == values_) | fl::all()).get(); });
    print_row(
        "sort_compare", 8, [&] { out_ = source_ | fl::sort([](auto a, auto b) { return (a << 7) < (b << 7); }); },
        agrees_on(size_));
    print_row(
        "top_100", 4, [&] { fl::eval(source_ | fl::top_k(100) | fl::store(front(out_, 100))); }, agrees_on(100));
    source_ &= 0xffffU;
    print_row(
        "sort_narrow", 20, [&] { out_ = source_ | fl::sort(); }, agrees_on(size_));

    sort_halves(random_words(1));
    print_row(
        "merge", 8, [&] { out_ = fl::merge(half(0), half(1)); }, agrees_on(size_));
    // Now about half of the items have a partner.
    sort_halves(random_words(1) % static_cast<unsigned>(size_ / 2));
    print_set("set_union", 7, fl::set_union);
    print_set("set_intersection", 5, fl::set_intersection);
    print_set("set_difference", 5, fl::set_difference);
    print_set("set_symmetric", 6, fl::set_symmetric_difference);
  }

 private:
  static fl::span<unsigned> front(words& all, std::int64_t size) { return fl::span(all).subspan(0, size); }
  fl::span<unsigned> half(std::int64_t which) { return fl::span(source_).subspan(which * size_ / 2, size_ / 2); }
  fl::expr<unsigned> random_words(std::uint64_t seed) const { return fl::cast<unsigned>(random_bits(size_, seed)); }

  std::function<bool()> agrees_on(int size) {
    return [=, this] { return ((front(out_, size) == front(keys_, size)) | fl::all()).get(); };
  }

  void sort_halves(const fl::expr<unsigned>& items) {
    source_ = items;
    for (const int which : {0, 1}) fl::eval(half(which) | fl::sort() | fl::store(half(which)));
  }

  // Thrust's call gives the count to the host, so ours does too.
  template <class Combine>
  void print_set(const std::string& name, double floor, const Combine& combine) {
    std::int64_t count = 0;
    print_row(
        name, floor, [&] { count = (combine(half(0), half(1)) | fl::store_prefix(out_)).get(); },
        [&] { return count == kept_ && agrees_on(kept_)(); });
  }

  void print_row(const std::string& name, double floor, const action& run, const std::function<bool()>& is_right) {
    const action refill = [&] { fl::eval(source_ | fl::store(keys_), payload_ | fl::store(values_)); };
    const auto checked = [&] {
      refill();
      tuned_.at(name)();
      return is_right();
    };
    printer_.print({name, floor, run, checked}, size_, plain_.at(name), tuned_.at(name), refill);
  }

  int size_;
  const row_printer& printer_;
  fl::vector<float> x_;
  words source_, payload_, keys_, values_, out_, out_values_;
  int kept_ = 0;
  ordering_arrays raw_{size_, x_.data(), source_.data(), payload_.data(), keys_.data(), values_.data()};
  peers plain_ = plain_ordering_peers(raw_, &kept_);
  peers tuned_ = tuned_ordering_peers(raw_, &kept_);
};

}  // namespace

void print_ordering_rows(int size, const row_printer& printer) { ordering_table(size, printer).print(); }
