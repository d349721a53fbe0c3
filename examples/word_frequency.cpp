// A file's ten commonest words. A word is a run of bytes that are not ASCII white space.
#include <cstdint>
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <string_view>
#include <tuple>
#include <vector>

#include "read_file.hpp"

namespace fl = fuselage;

int main(int count, char** words) try {
  if (count != 2) {
    std::cerr << "Usage: word_frequency FILE\n";
    return 2;
  }
  const std::vector<char> file = read_file(words[1]);
  const fl::vector<char> text = file;
  const fl::span<const char> bytes = text;
  const auto is_space = [](auto c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  const auto starts_word = [=](auto at, auto c) {
    return !is_space(c) && (at == 0 || is_space(bytes[fl::maximum(at - 1, 0)]));
  };
  const auto starts = text | fl::enumerate() | fl::filter(starts_word) | fl::member<0>();

  // A word's key is its last eight bytes, and a 64-bit hash of them all. Longer words with equal keys would count as
  // one.
  const auto key_at = [=](auto start) {
    const auto goes_on = [&](auto at, auto, auto) { return !is_space(bytes[at]); };
    const auto take = [&](auto at, auto last, auto hash) {
      const auto byte = fl::cast<std::uint8_t>(bytes[at]);
      return std::tuple{at + 1, last << 8 | byte, (fl::rotl(hash, 27) ^ byte) * 0x9e3779b97f4a7c15U};
    };
    const auto [end, last, hash] = fl::loop(std::tuple{start, std::uint64_t{0}, std::uint64_t{1}}, goes_on, take);
    return std::tuple{last, hash};
  };
  const fl::vector counts = fl::zip(std::int64_t{1}, starts) |
                            fl::group_by(starts | fl::map(key_at), fl::memberwise(fl::plus, fl::minimum)) |
                            fl::member<1>();

  // Of words that are equally common, the one that occurs first goes first.
  const auto commonest = counts | fl::map([](auto times, auto first) {
                           return std::tuple{times, -first};
                         }) |
                         fl::top_k(10);
  std::cout << (counts | fl::member<0>() | fl::sum()).get() << " words, " << counts.size() << " different\n";
  for (const auto& [times, back] : commonest.to_host()) {
    const std::string_view rest(file.data() - back, file.size() + back);
    std::cout << times << ' ' << rest.substr(0, rest.find_first_of(" \t\n\v\f\r")) << '\n';
  }
  std::cerr << "Allocated " << fl::counters().allocated_bytes << " bytes for " << file.size() << '\n';
} catch (const std::exception& failure) {
  std::cerr << "word_frequency: " << failure.what() << '\n';
  return 1;
}
