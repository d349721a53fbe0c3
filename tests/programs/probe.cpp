// A small user of the library, for tests that need whole processes. Prints "<result> <compiles> <disk hits>".
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <string>
#include <thread>

namespace fl = fuselage;

namespace {

/// Each `k` is a kernel of its own. Gives 6k.
std::int64_t total(int k) { return ((fl::vector<int>{1, 2, 3} * fl::literal(k)) | fl::sum()).get(); }

/// Leaves a thread that compiles for ever.
void compile_in_background() {
  std::thread([] {
    for (int k = 1000;; ++k) total(k);
  }).detach();
  while (fl::counters().compiles < 2) std::this_thread::sleep_for(std::chrono::milliseconds(7));
}

/// Depends on every bit of a float scan and of a float sum.
std::int64_t float_bits() {
  const auto x = fl::sqrt(fl::cast<float>(fl::iota(1'000'003)));
  const auto [sums, sum] = fl::eval(x | fl::scan(fl::plus), x | fl::sum());
  std::int64_t bits =
      std::bit_cast<std::int32_t>(sum.get()) + std::int64_t{std::bit_cast<std::int32_t>((x | fl::sum()).get())};
  for (const float item : sums.to_host()) bits += std::bit_cast<std::int32_t>(item);
  return bits;
}

/// Writes three fours, from and to the given places.
fl::effect fours(fl::vector<int>& out, int from, int to) {
  return (fl::span<const int>(fl::vector<int>(std::vector(4, 1))).subspan(from, 3) * 4) |
         fl::store(fl::span(out).subspan(to, 3));
}

std::int64_t run_variants() {
  std::int64_t sum = 0;
  for (const int offsets : {0, 1, 2, 3}) {
    fl::vector<int> out(4);
    fl::eval(fours(out, offsets % 2, offsets / 2));
    for (const int item : out.to_host()) sum += item;
  }
  return sum;
}

/// Its plan stores the differences if there are many more reads than items.
fl::scalar_expr<std::int64_t> looked_up(int reads) {
  const fl::vector<int> places(std::vector(reads, 1));
  return (fl::vector<int>{5, 7} - fl::vector<int>{1, 2}) | fl::gather(places) | fl::sum();
}

enum class disk { sound, full, fatal } cache_disk = disk::sound;

bool is_entry(const char* name) { return std::string_view(name).find(".kernel") != std::string_view::npos; }

std::int64_t step(const std::string& action) {
  if (action == "delete") return std::filesystem::remove_all(std::getenv("FUSELAGE_CACHE_DIR")) > 0 ? 0 : -1;
  if (action == "full") return cache_disk = disk::full, 0;
  if (action == "killed") return cache_disk = disk::fatal, 0;
  if (action == "variants") return run_variants();
  if (action.starts_with("for:")) {
    fl::vector<int> out(4);
    return fl::precompile({action.substr(4)}, fours(out, 0, 0));
  }
  if (action == "sample") return fl::precompile({"cpu"}, looked_up(3));
  if (action == "lookups") return looked_up(3).get() + looked_up(1'000'000).get();
  if (action.starts_with("cd:")) return std::filesystem::current_path(action.substr(3)), 0;
  if (action == "ranks") return (fl::iota<int>(4) | fl::sort() | fl::scan(fl::plus) | fl::max()).get();
  if (action == "bits") return float_bits();
  if (action == "dot") {
    std::cout << fl::explain(fl::iota(3) | fl::label("*/ \"quoted\"\n<b>\xff\\") | fl::sum()).dot();
    std::exit(0);
  }
  if (action == "background") {
    compile_in_background();
    return 0;
  }
  if (action == "fork") {
    const pid_t child = fork();
    if (child == 0) _exit(static_cast<int>(total(5)));
    int status = 0;
    waitpid(child, &status, 0);  // The other thread's compiler is a child too.
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  if (action == "signals") {
    struct sigaction handler {};
    handler.sa_sigaction = [](int, siginfo_t*, void*) {};
    handler.sa_flags = SA_SIGINFO;
    sigaction(SIGINT, &handler, nullptr);
    fl::explain(fl::iota(3)).kernels()[0].resources();
    sigaction(SIGINT, nullptr, &handler);
    return (handler.sa_flags & SA_SIGINFO) != 0 ? 1 : 0;
  }
  if (action == "static") {
    static const struct last_words {
      fl::vector<int> kept{1, 2};
      ~last_words() { std::cout << (kept | fl::sum()).get() << '\n'; }
    } late;
    return (late.kept | fl::sum()).get();
  }
  return total(std::stoi(action));
}

}  // namespace

// These two stand in for the C library's, to fail the writing of an entry.
extern "C" int mkostemp(char* name, int flags) {
  const int file = mkostemps(name, 0, flags);
  if (cache_disk == disk::full && is_entry(name)) dup2(open("/dev/full", O_WRONLY), file);
  return file;
}

extern "C" int rename(const char* from, const char* to) noexcept {
  if (cache_disk == disk::fatal && is_entry(to) && truncate(from, 100) == 0) static_cast<void>(raise(SIGKILL));
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int main(int count, char** words) try {
  std::int64_t result = 0;
  for (int i = 1; i < count; ++i) result += step(words[i]);
  std::cout << result << ' ' << fl::counters().compiles << ' ' << fl::counters().disk_hits << '\n';
} catch (const std::exception& failure) {
  std::cout << "error: " << failure.what() << '\n';
  return 1;
}
