// What the library says on stderr.
#pragma once

#include <cstdint>
#include <string_view>

#include "fusion/graph/module.hpp"

namespace fuselage::detail::jit {

enum class log_level : std::uint8_t { off, compiles, all };

/// From FUSELAGE_LOG.
log_level configured_log_level();

void say(std::string_view line);

/// Call it for each new key. It warns, once a process, of a pipeline that comes back with ever new constants.
void watch_for_recompiles(const fusion::module& stages, std::string_view kernel_name);

}  // namespace fuselage::detail::jit
