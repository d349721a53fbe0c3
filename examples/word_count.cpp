// Counts a file's lines, words and bytes in one kernel. A word is a run of bytes that are not ASCII white space.
#include <cerrno>
#include <fstream>
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <iterator>
#include <system_error>
#include <vector>

namespace fl = fuselage;

namespace {

/// The file's bytes after one space, so that each has a byte before it.
std::vector<char> read_after_space(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category());
  std::vector<char> bytes{' '};
  bytes.insert(bytes.end(), std::istreambuf_iterator<char>(file), {});
  return bytes;
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) {
    std::cerr << "Usage: word_count FILE\n";
    return 2;
  }
  try {
    const fl::vector<char> padded = read_after_space(words[1]);
    const auto text = padded | fl::slice(1, padded.size());
    const auto before = padded | fl::slice(0, padded.size() - 1);
    const auto is_space = fl::map([](auto c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
    const auto starts_word = (before | is_space) && !(text | is_space);

    const auto [lines, starts, bytes] =
        fl::eval((text == '\n') | fl::sum(), starts_word | fl::sum(), text | fl::count());
    std::cout << lines.get() << ' ' << starts.get() << ' ' << bytes.get() << ' ' << words[1] << '\n';
  } catch (const std::exception& failure) {
    std::cerr << "word_count: " << words[1] << ": " << failure.what() << '\n';
    return 1;
  }
}
