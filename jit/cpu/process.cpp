#include "jit/cpu/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <future>
#include <system_error>

#include "jit/files.hpp"

namespace fuselage::detail::jit::host {

process_result run_process(std::vector<std::string> command, std::chrono::seconds limit) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  const private_folder folder;
  const std::filesystem::path log = folder / "output";
  // The program's own temporary files go there too, as it may not read TMPDIR as leniently.
  std::string own_folder = "TMPDIR=" + (folder / "").string();
  std::vector<char*> variables{own_folder.data()};
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    if (!std::string_view(*each).starts_with("TMPDIR=")) variables.push_back(*each);
  }
  variables.push_back(nullptr);

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t own_group;
  posix_spawnattr_init(&own_group);
  posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &streams, &own_group, words.data(), variables.data());
  posix_spawnattr_destroy(&own_group);
  posix_spawn_file_actions_destroy(&streams);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), command[0]);

  // If the program ignores SIGCHLD, this waits and then fails. The status stays 0, and the child's files must tell.
  std::future<int> ended = std::async(std::launch::async, [child] {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
  });
  const bool timed_out = limit.count() > 0 && ended.wait_for(limit) == std::future_status::timeout;
  if (timed_out) kill(-child, SIGKILL);
  return {ended.get() == 0 && !timed_out, timed_out, read_file(log)};
}

}  // namespace fuselage::detail::jit::host
