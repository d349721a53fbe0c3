// Takes the place of jit/cuda/nvrtc.cpp at link time, and builds the same CUDA source with the host's compiler.
#include <fmt/core.h>

#include <regex>

#include "jit/cache/build.hpp"
#include "jit/cpu/process.hpp"
#include "jit/cuda/nvrtc.hpp"
#include "jit/environment.hpp"
#include "jit/files.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const std::size_t at = from.empty() ? std::string::npos : text.find(from);
  return at == std::string::npos ? text : text.replace(at, from.size(), to);
}

}  // namespace

// A test of the tests plants a bug: RUNNER_FIND is replaced by RUNNER_PLANT.
const std::string& nvrtc_identity() {
  static const std::string identity = read_file(RUNNER_FOLDER "/prelude.hpp") + read_file(RUNNER_FOLDER "/block.hpp") +
                                      setting("RUNNER_FIND") + setting("RUNNER_PLANT");
  return identity;
}

std::vector<int> nvrtc_architectures() { return {75}; }

nvrtc_output run_nvrtc(const std::string& source, const std::vector<std::string>&, const std::string&) {
  std::smatch name;
  const std::string kernel = source.substr(source.rfind("__launch_bounds__"), 200);
  std::regex_search(kernel, name, std::regex(R"(\) (\w+)\()"));
  std::string text = replaced(source, "extern __shared__ __align__(128) uint4 parking[];",
                              "#define parking static_cast<uint4*>(runner::here().parking)");
  text = replaced(text, setting("RUNNER_FIND"), setting("RUNNER_PLANT"));
  text += fmt::format(
      "extern \"C\" [[gnu::visibility(\"default\")]] void run_thread(const char* packed) {{ call_with_packed({}, "
      "packed); }}\n",
      name.str(1));

  // The binary is a path, so the files stay beside the cache's entries.
  const std::filesystem::path folder = setting("FUSELAGE_CACHE_DIR") + "-objects";
  std::filesystem::create_directories(folder);
  const std::string stem = folder / fmt::format("{:016x}", fusion::digest_of(nvrtc_identity() + text)[0]);
  if (std::filesystem::exists(stem + ".so")) return {stem + ".so", ""};  // It serves every architecture.
  publish_file(stem + ".cpp", text);
  const private_folder drafts;
  const host::process_result built = host::run_process(
      {"c++", "-std=c++20", "-Og", "-w", "-fPIC", "-shared", "-ffp-contract=off", "-fno-strict-aliasing",
       "-fvisibility=hidden", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-include",
       std::string(RUNNER_FOLDER) + "/prelude.hpp", stem + ".cpp", "-o", drafts / "kernel.so"});
  if (!built.succeeded) refuse_source("The runner", built.output, text);
  publish_file(stem + ".so", read_file(drafts / "kernel.so"));
  return {stem + ".so", ""};
}

}  // namespace fuselage::detail::jit::cuda
