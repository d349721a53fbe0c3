#include "jit/cpu/compiler.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <fuselage/error.hpp>
#include <system_error>

#include "fusion/emit/source.hpp"
#include "jit/cpu/process.hpp"
#include "jit/environment.hpp"
#include "jit/files.hpp"

namespace fuselage::detail::jit::host {
namespace {

[[noreturn]] void refuse_compiler(const std::string& problem) {
  throw error(
      fmt::format("kernels for the CPU need a C++20 compiler and a temporary folder ({}). "
                  "Install g++ or clang++, or name the program in FUSELAGE_CXX, and check TMPDIR.",
                  problem));
}

process_result run_compiler(const std::vector<std::string>& command) {
  const std::chrono::seconds limit = compiler_time_limit();
  process_result result = run_process(command, limit);
  if (!result.timed_out) return result;
  throw error(
      fmt::format("{} did not finish in {} s, and was stopped. Raise FUSELAGE_CXX_SECONDS, or name another compiler in "
                  "FUSELAGE_CXX.",
                  command[0], limit.count()));
}

struct toolchain {
  std::string native;   ///< The option that selects this processor.
  std::string macros;   ///< The predefined ones, which give the compiler's build and the processor's features.
  std::string release;  ///< The value of __VERSION__.
};

/// Compilers differ in how they name this processor: clang on Arm takes only -mcpu. The last resort names none.
toolchain interrogate(const std::string& compiler) try {
  process_result macros{};
  for (const char* native : {"-march=native", "-mcpu=native", "-O3"}) {
    macros = run_compiler({compiler, native, "-dM", "-E", "-x", "c++", "/dev/null"});
    if (!macros.succeeded) continue;
    constexpr std::string_view version = "#define __VERSION__ ";
    const std::size_t at = macros.output.find(version);
    const std::string rest = at == std::string::npos ? "" : macros.output.substr(at + version.size());
    return {native, macros.output, unquoted(rest.substr(0, rest.find('\n')))};
  }
  refuse_compiler(fmt::format("{} failed: {}", compiler, macros.output));
} catch (const std::system_error& failure) {
  const bool is_several_words = compiler.find(' ') != std::string::npos;
  if (!is_several_words || !std::string_view(failure.what()).starts_with(compiler)) refuse_compiler(failure.what());
  throw error(
      fmt::format("FUSELAGE_CXX cannot be run ({}). Name one program, with no options. For those, or for a launcher, "
                  "name a script.",
                  failure.what()));
}

const toolchain& toolchain_of(const std::string& compiler) {
  static auto& known = *new once_map<toolchain>;
  return known.get(fusion::digest_of(compiler), [&] { return interrogate(compiler); }).first;
}

std::vector<std::string> options_for(const toolchain& tools, bool fast_math) {
  std::vector<std::string> options{"-std=c++20",
                                   "-O3",
                                   tools.native,
                                   "-fno-math-errno",
                                   "-fno-trapping-math",
                                   "-fno-strict-aliasing",
                                   "-fno-exceptions",
                                   "-fvisibility=hidden",
                                   "-fPIC",
                                   "-shared",
                                   "-pipe",
                                   "-nodefaultlibs",
                                   "-lm",
                                   "-lc",
                                   "-lgcc"};
  // Never -ffast-math: loading its result would turn on flush-to-zero in the whole program.
  if (fast_math) {
    options.insert(options.end(),
                   {"-ffp-contract=fast", "-fassociative-math", "-freciprocal-math", "-fno-signed-zeros"});
  } else {
    options.emplace_back("-ffp-contract=off");
  }
  return options;
}

std::string compile(const std::string& compiler, const recipe& wanted) {
  try {
    const private_folder folder;
    publish_file(folder / "kernel.cpp", wanted.source);
    std::vector<std::string> command{compiler, folder / "kernel.cpp", "-o", folder / "kernel.so"};
    command.insert(command.end(), wanted.options.begin(), wanted.options.end());
    const process_result result = run_compiler(command);
    if (!result.succeeded || !std::filesystem::exists(folder / "kernel.so")) {
      refuse_source(compiler, result.output, wanted.source);
    }
    return read_file(folder / "kernel.so");
  } catch (const std::system_error& failure) {
    refuse_compiler(failure.what());
  }
}

}  // namespace

std::chrono::seconds compiler_time_limit() {
  return std::chrono::seconds(number_setting("FUSELAGE_CXX_SECONDS", 300, "seconds"));
}

std::string compiler_name() {
  const std::string named = setting("FUSELAGE_CXX", "c++");
  return named.find_first_of("/~$") == std::string::npos ? named : path_from("FUSELAGE_CXX", named).string();
}

recipe recipe_of(const fusion::tuned_kernel& tuned) {
  const fusion::kernel& planned = tuned.code();
  const std::string compiler = compiler_name();
  const toolchain& tools = toolchain_of(compiler);
  return {planned.name,
          "cpu",
          fusion::source_of(tuned),
          tools.macros,
          tools.release,
          options_for(tools, planned.fast_math),
          [compiler, &planned](const recipe& wanted, entry& built) {
            with_origins(planned, wanted.source, [&] { built.binary = compile(compiler, wanted); });
          }};
}

loaded_function load_function(const entry& built, const std::string& name) {
  std::string problem;
  try {
    // A private copy of the verified bytes cannot change under the loader, which also remembers libraries by path.
    const private_folder folder;
    const std::filesystem::path copy = folder / fmt::format("{:016x}.so", built.key[0]);
    publish_file(copy, built.binary);
    void* library = dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (void* function = library != nullptr ? dlsym(library, name.c_str()) : nullptr) return {library, function};
    problem = dlerror();
  } catch (const std::system_error& failure) {
    problem = failure.what();
  }
  throw error(fmt::format("cannot load a kernel ({}). Set TMPDIR to a folder that you can write to and run code from.",
                          problem));
}

}  // namespace fuselage::detail::jit::host
