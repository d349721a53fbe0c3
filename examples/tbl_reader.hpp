// Parses TPC-H's .tbl files on the device: a line for each row, with a `|` after each field.
#pragma once

#include <cstdint>
#include <fuselage/fuselage.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>

#include "read_file.hpp"

namespace tbl {

namespace fl = fuselage;
using position = fl::val<std::int64_t>;

/// Reads the fields of one line in turn, inside a functor. It remembers the first that is malformed.
class line {
 public:
  line(const fl::span<const char>& text, const position& first, const position& last)
      : text_(text), next_(first), end_(last) {}

  void skip(int fields) {
    for (; fields > 0; --fields) advance();
  }

  position integer() {
    advance();
    return digits(first_, last_);
  }

  /// A number from 0 to `most`, with up to two decimals. It gives hundredths.
  position decimal(std::int64_t most) {
    advance();
    const position point = find('.', first_, last_);
    const position decimals = last_ - point - 1;
    const position whole = digits(first_, point);
    const position fraction = digits(point + 1, last_, decimals < 0);
    position hundredths = whole * 100 + fl::select(decimals == 1, fraction * 10, fraction);
    expect(decimals <= 2 && whole <= most && hundredths <= most * 100);
    return hundredths;
  }

  /// 1998-09-02 gives 19980902.
  fl::val<int> date() {
    advance();
    expect(last_ - first_ == 10 && at(first_ + 4) == '-' && at(first_ + 7) == '-');
    const position year = digits(first_, first_ + 4);
    const position month = digits(first_ + 5, first_ + 7);
    const position day = digits(first_ + 8, first_ + 10);
    const auto is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    const auto days = fl::select(month == 2, 28 + is_leap, 30 + (month + month / 8) % 2);
    expect(year >= 1000 && month >= 1 && month <= 12 && day >= 1 && day <= days);
    return fl::cast<int>(year * 10'000 + month * 100 + day);
  }

  fl::val<char> letter() {
    advance();
    expect(last_ - first_ == 1 && at(first_) >= 'A' && at(first_) <= 'Z');
    return at(first_);
  }

  /// The field must be one of these words. It gives that word's place among them.
  fl::val<std::int8_t> one_of(std::initializer_list<std::string_view> words) {
    advance();
    fl::val<int> found = -1;
    int place = 0;
    for (const std::string_view word : words) {
      fl::val<bool> same = last_ - first_ == std::ssize(word);
      for (std::int64_t k = 0; k < std::ssize(word); ++k) same = same && at(first_ + k) == word[k];
      found = fl::select(same, place++, found);
    }
    expect(found >= 0);
    return fl::cast<std::int8_t>(found);
  }

  /// The number of the first field that is malformed, missing or one too many, from 1 on. It is 0 if there is none.
  fl::val<std::int8_t> finish() {
    ++field_;
    expect(next_ >= end_);
    return fl::cast<std::int8_t>(bad_field_);
  }

 private:
  fl::val<char> at(const position& i) const { return text_[fl::minimum(i, end_)]; }

  position find(char wanted, const position& first, const position& last) const {
    return fl::loop(
        first, [&](auto i) { return i < last && at(i) != wanted; }, [](auto i) { return i + 1; });
  }

  void expect(const fl::val<bool>& holds) { bad_field_ = fl::select(bad_field_ == 0 && !holds, field_, bad_field_); }

  void advance() {
    ++field_;
    expect(next_ < end_);
    first_ = next_;
    last_ = find('|', next_, end_);
    next_ = last_ + 1;
  }

  position digits(const position& first, const position& last, const fl::val<bool>& may_be_none = false) {
    const auto is_digit = [&](auto i, auto) { return i < last && at(i) >= '0' && at(i) <= '9'; };
    const auto append = [&](auto i, auto number) { return std::tuple{i + 1, number * 10 + (at(i) - '0')}; };
    const auto [stop, number] = fl::loop(std::tuple{first, std::int64_t{0}}, is_digit, append);
    expect(may_be_none || (stop == last && last > first && last - first <= 18));
    return number;
  }

  fl::span<const char> text_;
  position next_;
  position end_;
  position first_;  ///< Of the field that is being read, as is `last_`.
  position last_;
  int field_ = 0;
  fl::val<int> bad_field_ = 0;
};

/// Fills the columns with the tuple that `parse` gives for each `line`. Blank lines are skipped.
template <class Parse, class... T>
void read(const std::string& path, const Parse& parse, fl::vector<T>&... columns) {
  const fl::vector<char> text = read_file(path);
  const fl::span<const char> bytes = text;
  const fl::vector<std::int64_t> breaks =
      text | fl::enumerate() | fl::filter([](auto, auto c) { return c == '\n'; }) | fl::member<0>();

  const auto is_blank = [](auto c) { return c == ' ' || c == '\r' || c == '\t'; };
  const auto trim = [&](auto before, auto end) {
    const auto ends_blank = [&](auto i) { return i > before + 1 && is_blank(bytes[fl::maximum(i - 1, 0)]); };
    return std::tuple{before + 1, fl::loop(end, ends_blank, [](auto i) { return i - 1; })};
  };
  const fl::vector lines = fl::concat(fl::full(1, -1), breaks) | fl::adjacent(trim) | fl::enumerate() |
                           fl::filter([](auto, auto range) { return std::get<0>(range) < std::get<1>(range); });

  const auto parse_line = [&](auto, auto range) {
    line fields(bytes, std::get<0>(range), std::get<1>(range));
    const auto row = parse(fields);
    return std::tuple_cat(row, std::tuple{fields.finish()});
  };
  fl::vector<std::int8_t> bad_fields(lines.size());
  ((columns = fl::vector<T>(lines.size())), ...);
  fl::eval(lines | fl::map(parse_line) | fl::store(columns..., bad_fields));

  const std::int64_t bad = ((bad_fields != 0) | fl::find_first()).get();
  if (bad == lines.size()) return;
  throw std::runtime_error(path + ", line " + std::to_string(std::get<0>(lines[bad]) + 1) + ": field " +
                           std::to_string(bad_fields[bad]) +
                           " is malformed, missing or one too many. Give a .tbl file as tpchgen-cli writes it.");
}

}  // namespace tbl
