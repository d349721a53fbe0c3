#include "jit/cache/folder.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <numeric>
#include <regex>
#include <vector>

#include "jit/environment.hpp"
#include "jit/files.hpp"

namespace fuselage::detail::jit {
namespace {

namespace fs = std::filesystem;

fs::path configured_path() {
  if (fs::path named = path_setting("FUSELAGE_CACHE_DIR"); !named.empty()) return named;
  if (const fs::path caches = setting("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "fuselage";
  const fs::path home = path_setting("HOME");
  return home.empty() ? home : home / ".cache" / "fuselage";
}

/// Entries are code. Whoever can write them can run anything as this user.
bool is_trusted(const fs::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

constexpr const char* no_home = "HOME is not set";

std::string distrust(const fs::path& file) {
  return fmt::format("another user can write to {}, which chown and chmod go-w would mend", file.string());
}

}  // namespace

std::int64_t bytes_in(const std::vector<cache_file>& files) {
  return std::transform_reduce(files.begin(), files.end(), std::int64_t{0}, std::plus(),
                               std::mem_fn(&cache_file::bytes));
}

cache_folder::cache_folder()
    : path_(configured_path()), limit_(std::int64_t{number_setting("FUSELAGE_CACHE_MIB", 1024, "MiB")} << 20) {}

fs::path cache_folder::file_of(const fusion::digest& key) const {
  return path_ / fmt::format("{:016x}{:016x}.kernel", key[0], key[1]);
}

cache_folder::finding cache_folder::read(const fusion::digest& key) const {
  if (path_.empty()) return {{}, no_home};
  finding found = inspect(file_of(key));
  std::error_code read_only;
  if (found.read) fs::last_write_time(file_of(key), fs::file_time_type::clock::now(), read_only);
  return found;
}

cache_folder::finding cache_folder::inspect(const fs::path& file) const try {
  if (!fs::exists(file)) return {{}, fmt::format("there is no {}", file.string())};
  for (const fs::path& each : {path_, file}) {
    if (!is_trusted(each)) return {{}, distrust(each)};
  }
  std::optional<entry> found = decode(read_file(file));
  if (!found) return {{}, fmt::format("{} is damaged, or from a later release", file.string())};
  if (file_of(found->key) != file) return {{}, fmt::format("{} holds another kernel", file.string())};
  return {std::move(found), {}};
} catch (const std::system_error& failure) {
  return {{}, failure.what()};
}

std::string cache_folder::why_unwritable() const try {
  if (path_.empty()) return no_home;
  const fs::path folder = fs::absolute(path_ / "").parent_path();
  fs::create_directories(folder.parent_path());
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || ::access((folder / ".").c_str(), W_OK) != 0)
    throw std::system_error(errno, std::generic_category(), folder);
  return is_trusted(path_) ? "" : distrust(path_);
} catch (const std::system_error& failure) {
  return failure.what();
}

std::string cache_folder::write(const entry& built) const try {
  if (std::string problem = why_unwritable(); !problem.empty()) return problem;
  const std::string bytes = encode(built);
  publish_file(file_of(built.key), bytes);
  make_room(std::ssize(bytes));
  return {};
} catch (const std::system_error& failure) {
  return failure.what();
}

std::vector<cache_file> cache_folder::files() const {
  const std::regex ours(R"([0-9a-f]{32}\.kernel(\.\w{6})?)");
  std::vector<cache_file> found;
  if (!fs::is_directory(path_)) return found;
  for (const fs::directory_entry& file : fs::directory_iterator(path_)) {
    if (!std::regex_match(file.path().filename().string(), ours)) continue;
    std::error_code gone;
    const auto bytes = static_cast<std::int64_t>(file.file_size(gone));
    if (!gone) found.push_back({file.last_write_time(gone), bytes, file.path()});
  }
  std::sort(found.begin(), found.end(), [](const cache_file& a, const cache_file& b) { return a.used < b.used; });
  return found;
}

std::int64_t cache_folder::trim(std::int64_t bytes) const {
  const std::vector<cache_file> all = files();
  std::int64_t total = bytes_in(all);
  for (auto next = all.begin(); next != all.end() && (total > bytes || bytes == 0); ++next) {
    fs::remove(next->path);
    total -= next->bytes;
  }
  return total;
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
  known.bytes = bytes_in(files());
  if (known.bytes > limit_) known.bytes = trim(limit_ - limit_ / 8);  // The slack spares the next writes a search.
  known.of = path_;
}

}  // namespace fuselage::detail::jit
