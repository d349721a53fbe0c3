// What the `fuselage` command does. Each gives the exit status, or throws.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace fuselage::detail::jit::command {

int doctor();

/// Makes the cache commands work on this folder.
void use_folder(const std::string& typed);

int list_cache();
int show_entry(const std::string& typed);
int verify_cache();

/// With no limit, to the configured one.
int trim_cache(std::optional<std::uint32_t> mebibytes);

}  // namespace fuselage::detail::jit::command
