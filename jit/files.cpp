#include "jit/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "jit/environment.hpp"

namespace fuselage::detail::jit {
namespace {

[[noreturn]] void fail(int code, const std::string& file) {
  throw std::system_error(code, std::generic_category(), file);
}

}  // namespace

std::string read_file(const std::filesystem::path& file) {
  std::string contents(std::filesystem::file_size(file), '\0');
  if (!std::ifstream(file, std::ios::binary).read(contents.data(), std::ssize(contents))) fail(errno, file);
  return contents;
}

void publish_file(const std::filesystem::path& file, std::string_view contents) {
  std::string draft = file.string() + ".XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  std::FILE* out = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
  if (out == nullptr) fail(errno, file);
  const bool whole = std::fwrite(contents.data(), 1, contents.size(), out) == contents.size();
  if (std::fclose(out) != 0 || !whole || std::rename(draft.c_str(), file.c_str()) != 0) {
    const int code = errno;
    unlink(draft.c_str());
    fail(code, file);
  }
}

private_folder::private_folder() {
  std::string name = temporary_folder() / "fuselage-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail(errno, name);
  path_ = name;
}

private_folder::~private_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace fuselage::detail::jit
