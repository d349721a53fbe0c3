#include <CLI/CLI.hpp>
#include <cstdlib>
#include <fuselage/config.hpp>
#include <iostream>

#include "jit/command/commands.hpp"

int main(int count, char** words) try {
  using namespace fuselage::detail::jit::command;
  CLI::App app("Checks a machine for Fuselage, and looks after the cache of compiled kernels.", "fuselage");
  app.set_version_flag("--version", FUSELAGE_VERSION);
  app.require_subcommand(1);
  app.failure_message(CLI::FailureMessage::help);
  int status = 0;
  const auto add = [&](CLI::App* parent, const char* name, const char* purpose, const auto& run) {
    return parent->add_subcommand(name, purpose)->fallthrough()->callback([&status, run] { status = run(); });
  };

  add(&app, "doctor", "Check the settings, driver, toolkit, compiler and cache, and name each remedy", doctor);

  CLI::App* cache = app.add_subcommand("cache", "Look after the disk cache")->require_subcommand(1);
  cache->add_option_function<std::string>(
      "--dir", [](const std::string& folder) { setenv("FUSELAGE_CACHE_DIR", folder.c_str(), 1); },
      "The cache's folder, in place of FUSELAGE_CACHE_DIR");
  std::string key;
  std::optional<std::uint32_t> mebibytes;
  add(cache, "list", "List the kernels, the most recently used first", list_cache);
  add(cache, "show", "Print a kernel's resources and source", [&] { return show_entry(key); })
      ->add_option("key", key, "The start of its key, as `list` prints it")
      ->required();
  add(cache, "verify", "Check every entry, and fail if any cannot be used", verify_cache);
  add(cache, "trim", "Remove the least recently used kernels", [&] {
    return trim_cache(mebibytes);
  })->add_option("--mib", mebibytes, "The size to fit in, in place of FUSELAGE_CACHE_MIB");
  add(cache, "clear", "Remove all kernels, and leave other files", [] { return trim_cache(0); });

  CLI11_PARSE(app, count, words);
  return status;
} catch (const std::exception& failure) {
  std::cerr << "fuselage: " << failure.what() << '\n';
  return 1;
}
