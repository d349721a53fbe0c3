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

/// Other processes may want the same file, so it appears whole or not at all.
void build_file(const std::string& file, const std::vector<std::string>& inputs, const std::string& text) {
  const private_folder drafts;
  std::vector<std::string> command{"c++",
                                   "-std=c++20",
                                   "-Og",
                                   "-w",
                                   "-fPIC",
                                   "-ffp-contract=off",
                                   "-fno-strict-aliasing",
                                   "-fvisibility=hidden",
                                   "-fsanitize=alignment",
                                   "-fsanitize-undefined-trap-on-error",
                                   "-o",
                                   drafts / "built"};
  command.insert(command.end(), inputs.begin(), inputs.end());
  const host::process_result built = host::run_process(command);
  if (!built.succeeded) refuse_source("The runner", built.output, text);
  publish_file(file, read_file(drafts / "built"));
}

/// The prelude's <math.h> takes longer to parse than most kernels take to compile.
std::string precompiled_prelude(const std::filesystem::path& folder) {
  const std::string text = "#include \"" RUNNER_FOLDER "/prelude.hpp\"\n";
  std::string header = folder / fmt::format("{:016x}.hpp", fusion::digest_of(nvrtc_identity())[0]);
  if (std::filesystem::exists(header + ".gch")) return header;
  publish_file(header, text);
  build_file(header + ".gch", {"-x", "c++-header", header}, text);
  return header;
}

}  // namespace

// A test of the tests plants a bug: RUNNER_FIND is replaced by RUNNER_PLANT.
const std::string& nvrtc_identity() {
  static const std::string identity = read_file(RUNNER_FOLDER "/prelude.hpp") + read_file(RUNNER_FOLDER "/block.hpp") +
                                      setting("RUNNER_FIND") + setting("RUNNER_PLANT");
  return identity;
}

std::vector<int> nvrtc_architectures() { return {75}; }

nvrtc_output run_nvrtc(const std::string& source, const std::vector<std::string>& options, const std::string&) {
  std::smatch name;
  const std::string kernel = source.substr(source.rfind("__launch_bounds__"), 200);
  std::regex_search(kernel, name, std::regex(R"(\) (\w+)\()"));
  std::string text = replaced(source, "extern __shared__ __align__(128) uint4 shared_memory[];",
                              "#define shared_memory static_cast<uint4*>(runner::here().shared_memory)");
  text = replaced(text, setting("RUNNER_FIND"), setting("RUNNER_PLANT"));
  for (const std::string& option : options) {
    if (option.starts_with("-D")) text.insert(0, fmt::format("#define {}\n", replaced(option.substr(2), "=", " ")));
  }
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
  build_file(stem + ".so", {"-shared", "-include", precompiled_prelude(folder), stem + ".cpp"}, text);
  return {stem + ".so", ""};
}

}  // namespace fuselage::detail::jit::cuda
