#include "jit/cache/folder.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdio>
#include <fuselage/error.hpp>
#include <mutex>
#include <regex>
#include <tuple>
#include <vector>

#include "jit/environment.hpp"
#include "jit/files.hpp"

namespace fuselage::detail::jit {
namespace {

namespace fs = std::filesystem;

fs::path configured_path() {
  if (fs::path named = setting("FUSELAGE_CACHE_DIR"); !named.empty()) return named;
  if (const fs::path caches = setting("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "fuselage";
  const fs::path home = setting("HOME");
  return home.empty() ? home : home / ".cache" / "fuselage";
}

std::int64_t configured_limit() {
  const std::string given = setting("FUSELAGE_CACHE_MIB", "1024");
  std::uint32_t mebibytes = 0;
  const char* end = given.data() + given.size();
  const auto parsed = std::from_chars(given.data(), end, mebibytes);
  if (parsed.ec != std::errc{} || parsed.ptr != end) {
    throw error(fmt::format("FUSELAGE_CACHE_MIB is \"{}\". Set it to a whole number of MiB, such as 1024, or unset it.",
                            given));
  }
  return std::int64_t{mebibytes} << 20;
}

/// Entries are code. Whoever can write them can run anything as this user.
bool is_trusted(const fs::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void warn_once(const std::string& problem) {
  static std::atomic<bool> warned = false;
  if (warned.exchange(true)) return;
  static_cast<void>(std::fprintf(stderr,
                                 "fuselage: kernels are not being cached, so each run compiles them again (%s). "
                                 "Set FUSELAGE_CACHE_DIR to a folder that only you can write to.\n",
                                 problem.c_str()));
}

/// Removes the least recently used entries until `limit` holds, and returns the bytes left.
std::int64_t trim(const fs::path& folder, std::int64_t limit) {
  const std::regex ours(R"([0-9a-f]{32}\.kernel(\.\w{6})?)");  // With a suffix, the draft of a writer that was killed.
  std::vector<std::tuple<fs::file_time_type, std::int64_t, fs::path>> files;
  std::int64_t total = 0;
  std::error_code gone;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (!std::regex_match(file.path().filename().string(), ours)) continue;
    const auto size = static_cast<std::int64_t>(file.file_size(gone));
    if (gone) continue;
    files.emplace_back(file.last_write_time(gone), size, file.path());
    total += size;
  }
  if (total <= limit) return total;
  std::sort(files.begin(), files.end());
  for (const auto& [used, size, file] : files) {
    if (total <= limit - limit / 8) break;  // The slack spares the next writes a search.
    fs::remove(file, gone);
    total -= size;
  }
  return total;
}

}  // namespace

cache_folder::cache_folder() : path_(configured_path()), limit_(configured_limit()) {}

fs::path cache_folder::file_of(const fusion::digest& key) const {
  return path_ / fmt::format("{:016x}{:016x}.kernel", key[0], key[1]);
}

std::optional<entry> cache_folder::read(const fusion::digest& key) const {
  const fs::path file = file_of(key);
  if (!is_trusted(path_) || !is_trusted(file)) return std::nullopt;
  try {
    std::optional<entry> found = decode(read_file(file));
    if (!found || found->key != key) return std::nullopt;
    std::error_code read_only;
    fs::last_write_time(file, fs::file_time_type::clock::now(), read_only);
    return found;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

void cache_folder::write(const entry& built) const {
  if (path_.empty()) return warn_once("HOME is not set");
  try {
    create();
    if (!is_trusted(path_)) return warn_once(fmt::format("another user can write to {}", path_.string()));
    const std::string bytes = encode(built);
    publish_file(file_of(built.key), bytes);
    make_room(std::ssize(bytes));
  } catch (const std::system_error& failure) {
    warn_once(failure.what());
  }
}

void cache_folder::create() const {
  const fs::path folder = fs::absolute(path_ / "").parent_path();
  fs::create_directories(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throw std::system_error(errno, std::generic_category(), folder);
  }
}

void cache_folder::make_room(std::int64_t added) const {
  // Listing a full cache takes longer than a compile, so a process lists it once and then counts its own writes.
  struct estimate {
    std::mutex lock;
    fs::path of;
    std::int64_t bytes = 0;
  };
  static auto& known = *new estimate;
  const std::scoped_lock held(known.lock);
  known.bytes += added;
  if (known.of == path_ && known.bytes <= limit_) return;
  known.bytes = trim(path_, limit_);
  known.of = path_;
}

}  // namespace fuselage::detail::jit
