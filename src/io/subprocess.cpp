#include "io/subprocess.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>

namespace edgewise {
namespace {

std::vector<char*> null_ended(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

struct SpawnOptions {
  std::optional<int> output;  // none drops it
  int errors = STDERR_FILENO;
  bool has_own_group = false;
};

pid_t spawn(std::vector<std::string>& command, std::vector<std::string> environment,
            const SpawnOptions& options) {
  const std::vector<std::string> added = environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view own = *variable;
    const auto has_its_name = [&](const std::string& other) {
      return other.starts_with(own.substr(0, own.find('=') + 1));
    };
    if (std::ranges::none_of(added, has_its_name)) {
      environment.emplace_back(own);
    }
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (options.output) {
    posix_spawn_file_actions_adddup2(&actions, *options.output, STDOUT_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, options.errors, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, options.has_own_group ? POSIX_SPAWN_SETPGROUP : 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, &attributes,
                                 null_ended(command).data(), null_ended(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "it cannot be started");
  }
  return child;
}

}  // namespace

std::string output_of(std::vector<std::string> command, std::vector<std::string> environment,
                      Seconds timeout_s) {
  constexpr std::size_t most_bytes = 1 << 20;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "no pipe");
  }
  using PipeEnd = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  const PipeEnd reading(fdopen(ends[0], "r"), std::fclose);
  const PipeEnd writing(fdopen(ends[1], "w"), std::fclose);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  // In a group of its own, so that a time-out also ends what it has started.
  const pid_t child =
      spawn(command, std::move(environment), {.output = ends[1], .has_own_group = true});

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(timeout_s);
  std::string output;
  int status = 0;
  for (bool has_ended = false; !has_ended;) {
    if (std::chrono::steady_clock::now() > deadline || output.size() > most_bytes) {
      kill(-child, SIGKILL);
      waitpid(child, &status, 0);
      throw std::runtime_error(
          fmt::format("it ran for over {} or printed too much", format_duration(timeout_s)));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    has_ended = waitpid(child, &status, WNOHANG) != 0;
    std::array<char, 4096> block{};
    for (ssize_t length = 0;
         output.size() <= most_bytes && (length = read(ends[0], block.data(), block.size())) > 0;) {
      output.append(block.data(), length);
    }
  }
  if (status != 0) {
    throw std::runtime_error(WIFEXITED(status)
                                 ? fmt::format("it exited with {}", WEXITSTATUS(status))
                                 : "a signal ended it");
  }
  return output;
}

Ended run_to_end(std::vector<std::string> command) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> messages(std::tmpfile(), std::fclose);
  if (!messages) {
    throw std::system_error(errno, std::generic_category(), "no temporary file");
  }
  const pid_t child = spawn(command, {}, {.errors = fileno(messages.get())});
  int status = 0;
  waitpid(child, &status, 0);
  Ended ended{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
              std::string(std::ftell(messages.get()), ' ')};
  std::rewind(messages.get());
  ended.messages.resize(
      std::fread(ended.messages.data(), 1, ended.messages.size(), messages.get()));
  return ended;
}

std::string own_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace edgewise
