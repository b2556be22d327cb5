#include "io/subprocess.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/env.hpp>
#include <boost/process/error.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/group.hpp>
#include <boost/process/io.hpp>
#include <boost/process/search_path.hpp>
#include <mutex>
#include <optional>
#include <thread>

namespace edgewise {
namespace {

namespace process = boost::process;

// Boost opens a pipe of its own for each start, which a child of another thread could inherit.
std::mutex one_start_at_a_time;

process::pipe new_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "no pipe");
  }
  return process::pipe(ends[0], ends[1]);
}

// Boost would read PATH through the user's locale, and throw if that is not installed.
std::string program_on_path(const std::string& name) {
  const char* const path = std::getenv("PATH");
  std::vector<boost::filesystem::path> folders;
  boost::split(folders, std::string(path != nullptr ? path : "/bin:/usr/bin"),
               boost::is_any_of(":"));
  return process::search_path(name, folders).string();
}

template <typename... Settings>
process::child start_child(const std::vector<std::string>& command, Settings&&... settings) {
  const std::string& name = command.front();
  const bool is_a_path = name.find('/') != std::string::npos;
  // Before Linux 5.11 this does nothing, and a file opened without close-on-exec reaches the child.
  const auto close_other_files = [](auto& /*launch*/) { close_range(3, ~0U, CLOSE_RANGE_CLOEXEC); };
  // Boost 1.74 leaves a zombie when exec fails.
  const auto reap = [](auto& launch, const std::error_code& /*error*/) {
    if (launch.pid > 0) {
      waitpid(launch.pid, nullptr, 0);
    }
  };
  std::error_code error;
  const std::scoped_lock lock(one_start_at_a_time);
  const std::string found = is_a_path ? name : program_on_path(name);
  if (found.empty()) {
    throw std::runtime_error("it cannot be started: no folder of the PATH has it as an executable");
  }
  process::child child(
      process::exe = found, process::args = std::vector(command.begin() + 1, command.end()),
      process::std_in < process::null, std::forward<Settings>(settings)...,
      process::extend::on_exec_setup = close_other_files, process::extend::on_error = reap, error);
  if (error) {
    throw std::system_error(error, "it cannot be started");
  }
  return child;
}

// Reads until the child ends or has printed more than `most_bytes`, and gives nothing if it times
// out. It does not wait for the end of the pipe, which a grandchild may hold open.
std::optional<std::string> read_from_child(process::child& child, const process::pipe& pipe,
                                           std::size_t most_bytes, Seconds timeout_s) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(timeout_s);
  fcntl(pipe.native_source(), F_SETFL, O_NONBLOCK);
  std::string text;
  std::array<char, 4096> block{};
  for (bool runs = true; runs && text.size() <= most_bytes;) {
    if (std::chrono::steady_clock::now() > deadline) {
      return std::nullopt;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    runs = child.running();
    for (ssize_t length = 0;
         text.size() <= most_bytes &&
         (length = read(pipe.native_source(), block.data(), block.size())) > 0;) {
      text.append(block.data(), length);
    }
  }
  return text;
}

}  // namespace

std::string output_of(const std::vector<std::string>& command,
                      const std::map<std::string, std::string>& variables, Seconds timeout_s) {
  constexpr std::size_t most_bytes = 1 << 20;
  process::environment environment = boost::this_process::environment();
  for (const auto& [name, value] : variables) {
    environment.set(name, value);
  }
  process::pipe pipe = new_pipe();
  process::group group;
  process::child child = start_child(command, environment, group, process::std_out > pipe);
  const auto output = read_from_child(child, pipe, most_bytes, timeout_s);
  if (!output || output->size() > most_bytes) {
    std::error_code already_gone;
    group.terminate(already_gone);
    child.wait();
    throw std::runtime_error(output
                                 ? "it printed too much: over 1 MiB"
                                 : fmt::format("it ran for over {}", format_duration(timeout_s)));
  }
  group.detach();  // a hook may leave work running in the background
  if (const int status = child.native_exit_code(); status != 0) {
    throw std::runtime_error(WIFEXITED(status) ? fmt::format("it exited with {}", child.exit_code())
                                               : "a signal ended it");
  }
  return *output;
}

Ended run_to_end(const std::vector<std::string>& command) {
  process::pipe pipe = new_pipe();
  process::child child =
      start_child(command, process::std_out > process::null, process::std_err > pipe);
  std::string messages = *read_from_child(child, pipe, std::string::npos, never);
  return {child.exit_code() + (WIFSIGNALED(child.native_exit_code()) ? 128 : 0),
          std::move(messages)};
}

std::string own_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace edgewise
