#include "jit/cuda/nvrtc.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fuselage/error.hpp>
#include <future>
#include <memory>
#include <mutex>

#include "jit/cache/build.hpp"
#include "jit/cache/build_guard.hpp"
#include "jit/cuda/toolkit.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

#define FUSELAGE_NVRTC_FUNCTIONS(X) \
  X(nvrtcVersion)                   \
  X(nvrtcGetErrorString)            \
  X(nvrtcGetNumSupportedArchs)      \
  X(nvrtcGetSupportedArchs)         \
  X(nvrtcCreateProgram)             \
  X(nvrtcDestroyProgram)            \
  X(nvrtcCompileProgram)            \
  X(nvrtcGetProgramLogSize)         \
  X(nvrtcGetProgramLog)             \
  X(nvrtcGetCUBINSize)              \
  X(nvrtcGetCUBIN)                  \
  X(nvrtcGetLTOIRSize)              \
  X(nvrtcGetLTOIR)                  \
  X(nvrtcGetPTXSize)                \
  X(nvrtcGetPTX)

struct nvrtc_api {
#define FUSELAGE_DECLARE(name) decltype(&(name)) name##_ = nullptr;
  FUSELAGE_NVRTC_FUNCTIONS(FUSELAGE_DECLARE)
#undef FUSELAGE_DECLARE

  int major = 0;
  int minor = 0;
};

[[noreturn]] void refuse_library() {
  throw error(std::string("cannot load NVRTC (") + dlerror() +
              "). Install the CUDA toolkit and add its libraries to LD_LIBRARY_PATH, or set FUSELAGE_DEVICE=cpu.");
}

std::filesystem::path locate() {
  std::filesystem::path found = locate_library(FUSELAGE_NVRTC_PATH);
  if (found.empty()) refuse_library();
  return found;
}

nvrtc_api open_nvrtc() {
  const std::filesystem::path file = locate();
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) refuse_library();
  nvrtc_api api;
#define FUSELAGE_FIND(name)                                                 \
  api.name##_ = reinterpret_cast<decltype(&(name))>(dlsym(library, #name)); \
  if (api.name##_ == nullptr) refuse_library();
  FUSELAGE_NVRTC_FUNCTIONS(FUSELAGE_FIND)
#undef FUSELAGE_FIND
  api.nvrtcVersion_(&api.major, &api.minor);
  // NVRTC opens its builtins by bare name, and would not look beside itself.
  const std::string builtins = "libnvrtc-builtins.so." + std::to_string(api.major) + "." + std::to_string(api.minor);
  dlopen((file.parent_path() / builtins).c_str(), RTLD_NOW | RTLD_LOCAL);
  return api;
}

const nvrtc_api& nvrtc() {
  static const nvrtc_api opened = open_nvrtc();
  return opened;
}

void check(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return;
  throw error(std::string("NVRTC failed with ") + nvrtc().nvrtcGetErrorString_(result) +
              ". Check the CUDA toolkit's installation.");
}

/// The first compile rewrites the program's signal handlers, and registers destructors that must wait for builds.
nvrtcResult compile_guarded(nvrtcProgram program, const std::vector<const char*>& options) {
  const auto compile = [&] {
    return nvrtc().nvrtcCompileProgram_(program, static_cast<int>(options.size()), options.data());
  };
  static std::once_flag first;
  std::optional<nvrtcResult> result;
  std::call_once(first, [&] {
    struct sigaction interrupt {};
    struct sigaction terminate {};
    sigaction(SIGINT, nullptr, &interrupt);
    sigaction(SIGTERM, nullptr, &terminate);
    result = compile();
    sigaction(SIGINT, &interrupt, nullptr);
    sigaction(SIGTERM, &terminate, nullptr);
    finish_builds_first_at_exit();
  });
  return result ? *result : compile();
}

template <class GetSize, class Get>
std::string fetch(nvrtcProgram program, GetSize get_size, Get get) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  if (size > 0) check(get(program, bytes.data()));
  return bytes;
}

std::string without_terminator(std::string text) {
  if (text.ends_with('\0')) text.pop_back();
  return text;
}

}  // namespace

const std::string& nvrtc_identity() {
  static const auto& identity = *new std::string(identity_of_library(locate()));
  return identity;
}

std::vector<int> nvrtc_architectures() {
  int count = 0;
  check(nvrtc().nvrtcGetNumSupportedArchs_(&count));
  std::vector<int> supported(count);
  check(nvrtc().nvrtcGetSupportedArchs_(supported.data()));
  return supported;
}

nvrtc_output run_nvrtc(const std::string& source, const std::vector<std::string>& options, const std::string& file) {
  const nvrtc_api& api = nvrtc();
  std::vector<const char*> words{"--no-source-include", "--device-int128"};
  // Its own cache would start the driver, and a hit in it has no log.
  if (std::pair(api.major, api.minor) >= std::pair(12, 9)) words.push_back("--no-cache");
  // Leaves out textures and the device runtime, which saves 8 ms a kernel.
  if (std::pair(api.major, api.minor) >= std::pair(12, 4)) words.push_back("--minimal");
  for (const std::string& option : options) words.push_back(option.c_str());

  nvrtcProgram program = nullptr;
  check(api.nvrtcCreateProgram_(&program, source.c_str(), file.c_str(), 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram_)> owner(&program, api.nvrtcDestroyProgram_);
  // NVRTC recurses along chains of statements, and the caller's stack may be small.
  const nvrtcResult result = std::async(std::launch::async, compile_guarded, program, words).get();
  nvrtc_output output;
  output.log = without_terminator(fetch(program, api.nvrtcGetProgramLogSize_, api.nvrtcGetProgramLog_));
  if (result != NVRTC_SUCCESS) refuse_source("NVRTC", output.log, source);
  output.binary = std::ranges::count(options, "-dlto") > 0 ? fetch(program, api.nvrtcGetLTOIRSize_, api.nvrtcGetLTOIR_)
                                                           : fetch(program, api.nvrtcGetCUBINSize_, api.nvrtcGetCUBIN_);
  if (output.binary.empty()) output.binary = without_terminator(fetch(program, api.nvrtcGetPTXSize_, api.nvrtcGetPTX_));
  return output;
}

}  // namespace fuselage::detail::jit::cuda
