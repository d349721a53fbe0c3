// A file's bytes, for the examples that parse text on the device.
#pragma once

#include <cerrno>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

/// The bytes, less a UTF-8 byte order mark, and then a newline. So the last line or word ends like all others.
inline std::vector<char> read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});
  if (std::string_view(bytes.data(), bytes.size()).starts_with("\xef\xbb\xbf"))
    bytes.erase(bytes.begin(), bytes.begin() + 3);
  bytes.push_back('\n');
  return bytes;
}
