// Whole files. These throw std::system_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fuselage::detail::jit {

std::string read_file(const std::filesystem::path& file);

/// Writes to the file's name plus a random suffix and renames that, so that no reader meets half a file.
void publish_file(const std::filesystem::path& file, std::string_view contents);

/// A new folder under TMPDIR that only this user can enter. It goes with this object.
class private_folder {
 public:
  private_folder();
  private_folder(const private_folder&) = delete;
  private_folder& operator=(const private_folder&) = delete;
  ~private_folder();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace fuselage::detail::jit
