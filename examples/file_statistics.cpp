// Usage: file_statistics FILE [MIB]. Counts the lines of a file of any size, and finds its longest line and the entropy
// of its bytes. The file is mapped, and passes once through MIB of device memory, 64 by default. Ctrl-C cancels.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdint>
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <string>
#include <system_error>

namespace fl = fuselage;

namespace {

volatile std::sig_atomic_t is_interrupted = 0;

/// It stays mapped until the program ends.
fl::span<const std::uint8_t> map_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK);
  struct stat about {};
  if (file < 0 || fstat(file, &about) != 0) throw std::system_error(errno, std::generic_category(), path);
  if (!S_ISREG(about.st_mode)) throw std::runtime_error(path + " is not a regular file, so it cannot be mapped");
  void* first = about.st_size > 0 ? mmap(nullptr, about.st_size, PROT_READ, MAP_PRIVATE, file, 0) : nullptr;
  if (first == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
  close(file);
  return {static_cast<const std::uint8_t*>(first), about.st_size};
}

std::int64_t bytes_in(std::string_view mebibytes) {
  int number = 0;
  const auto [end, failure] = std::from_chars(mebibytes.begin(), mebibytes.end(), number);
  if (failure != std::errc() || end != mebibytes.end() || number < 1)
    throw std::runtime_error("MIB is \"" + std::string(mebibytes) + "\". Give a positive whole number.");
  return std::int64_t{number} << 20;
}

bool draw_bar(const fl::progress& so_far) {
  constexpr std::int64_t width = 40;
  const std::int64_t filled = width * so_far.chunks_done / so_far.chunks;
  if (filled != width * (so_far.chunks_done - 1) / so_far.chunks)
    std::cerr << "\r[" << std::string(filled, '#') << std::string(width - filled, ' ')
              << (filled == width ? "]\n" : "]");
  return is_interrupted == 0;
}

}  // namespace

int main(int count, char** words) try {
  if (count < 2 || count > 3)
    throw std::runtime_error("give a FILE, and optionally the MIB of memory that it may take");
  const auto chunks = fl::in_chunks(fl::default_device(), bytes_in(count > 2 ? words[2] : "64"), draw_bar);
  const auto bytes = map_file(words[1]);
  std::signal(SIGINT, [](int) { is_interrupted = 1; });

  // A line's length so far is the distance from the last newline. A carriage return does not lengthen it.
  const auto position = fl::iota(bytes.size());
  const auto column = position - (fl::select(bytes == std::uint8_t{'\n'}, position, -1) | fl::scan(fl::maximum));
  const auto [counts, longest] =
      fl::eval(bytes | fl::histogram(256, 0, 256),
               fl::select(bytes == std::uint8_t{'\r'}, 0, column) | fl::reduce(0, fl::maximum), chunks);

  const auto shares = fl::cast<double>(counts | fl::filter([](auto n) { return n > 0; })) / bytes.size();
  const bool has_open_line = !bytes.empty() && bytes.data()[bytes.size() - 1] != '\n';
  std::cout << bytes.size() << " bytes, " << counts['\n'] + (has_open_line ? 1 : 0) << " lines, the longest of "
            << longest << " bytes, and " << ((shares * fl::log2(1 / shares)) | fl::sum())
            << " bits of entropy a byte\n";
} catch (const fl::cancelled&) {
  std::cerr << "\nfile_statistics: cancelled\n";
  return 130;
} catch (const std::exception& failure) {
  std::cerr << "file_statistics: " << failure.what() << '\n';
  return 1;
}
