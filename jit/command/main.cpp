#include <CLI/CLI.hpp>
#include <fuselage/config.hpp>
#include <iostream>

#include "jit/command/commands.hpp"
#include "jit/environment.hpp"

int main(int count, char** words) try {
  namespace jit = fuselage::detail::jit;
  using namespace jit::command;
  CLI::App app("Checks a machine for Fuselage, and looks after the cache of compiled kernels.", "fuselage");
  app.set_version_flag("--version", FUSELAGE_VERSION);
  app.require_subcommand(1)->ignore_case();
  app.option_defaults()->ignore_case();
  app.failure_message(CLI::FailureMessage::help);
  int status = 0;
  const auto add = [&](CLI::App* parent, const char* name, const char* purpose, const auto& run) {
    return parent->add_subcommand(name, purpose)->fallthrough()->callback([&status, run] { status = run(); });
  };

  add(&app, "doctor", "Check the settings, driver, toolkit, compiler and cache, and name each remedy", doctor);

  CLI::App* cache = app.add_subcommand("cache", "Look after the disk cache")->require_subcommand(1);
  cache->add_option_function<std::string>("--dir", use_folder, "The cache's folder, in place of FUSELAGE_CACHE_DIR");
  std::string key;
  std::optional<std::uint32_t> mebibytes;
  const auto set_size = [&](const std::string& typed) { mebibytes = jit::number_from("--mib", typed, "MiB"); };
  add(cache, "list", "List the kernels, the most recently used first", list_cache);
  add(cache, "show", "Print a kernel's resources and source", [&] { return show_entry(key); })
      ->add_option("key", key, "The start of its key, as `list` prints it")
      ->required();
  add(cache, "verify", "Check every entry, and fail if any cannot be used", verify_cache);
  add(cache, "trim", "Remove the least recently used kernels", [&] {
    return trim_cache(mebibytes);
  })->add_option_function<std::string>("--mib", set_size, "The size to fit in, in place of FUSELAGE_CACHE_MIB");
  add(cache, "clear", "Remove all kernels, and leave other files", [] { return trim_cache(0); });

  // CLI11 takes the arguments last first.
  std::vector<std::string> arguments;
  for (int k = count - 1; k > 0; --k) {
    if (std::string_view(words[k]) != "\r") arguments.push_back(jit::unquoted(words[k]));
  }
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& failure) {
    return app.exit(failure);
  }
  return status;
} catch (const std::exception& failure) {
  std::cerr << "fuselage: " << failure.what() << '\n';
  return 1;
}
