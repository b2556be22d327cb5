#include "io/output_folder.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <vector>

#include "model/errors.h"

namespace edgewise {
namespace {

namespace fs = std::filesystem;

volatile std::sig_atomic_t deferred_signal = 0;

// Puts off a request to stop until the files are in place. A handler, unlike a signal mask, also
// covers the worker threads.
class DeferredSignals {
 public:
  DeferredSignals() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) {
      previous_[number] = std::signal(number, [](int caught) { deferred_signal = caught; });
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    for (const auto& [number, handler] : previous_) {
      std::signal(number, handler);
    }
    // A file that grew past its limit has already been reported as a failed write.
    if (deferred_signal != 0 && deferred_signal != SIGXFSZ) {
      std::raise(deferred_signal);
    }
    deferred_signal = 0;
  }

 private:
  std::map<int, void (*)(int)> previous_;
};

// A folder inside the output folder, so that a rename from it never crosses a file system.
class StagingFolder {
 public:
  explicit StagingFolder(const fs::path& parent) {
    std::string name = (parent / ".edgewise-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot write in " + parent.string());
    }
    path_ = name;
  }
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void write_to_disk(const fs::path& path, const std::string& contents) {
  fs::create_directories(path.parent_path());
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wb"),
                                                             std::fclose);
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write " + path.filename().string());
  }
}

// Does every rename, or undoes those done and throws.
void rename_all(const std::vector<std::pair<fs::path, fs::path>>& moves) {
  std::size_t done = 0;
  try {
    for (; done < moves.size(); ++done) {
      fs::rename(moves[done].first, moves[done].second);
    }
  } catch (const fs::filesystem_error&) {
    while (done-- > 0) {
      fs::rename(moves[done].second, moves[done].first);
    }
    throw;
  }
}

}  // namespace

void check_output_folder(const fs::path& folder) {
  if (folder.empty()) {
    throw InputError("the output folder has no name; give one, such as -o out");
  }
  fs::path nearest = fs::absolute(folder);
  std::error_code unreadable;
  while (!fs::exists(nearest, unreadable)) {
    nearest = nearest.parent_path();
  }
  if (!fs::is_directory(nearest) || access(nearest.c_str(), W_OK | X_OK) != 0) {
    throw InputError(fmt::format("{}: {} is not a folder that can be written to; choose another",
                                 folder.string(), nearest.string()));
  }
}

void write_outputs(const fs::path& folder, const OutputFiles& files) {
  for (const auto& [name, contents] : files) {
    check_output_folder((folder / name).parent_path());
    if (fs::is_directory(folder / name)) {
      throw InputError(
          fmt::format("{}: a folder is in the way of this file; move it, or choose "
                      "another output folder",
                      (folder / name).string()));
    }
  }
  const DeferredSignals deferred;
  fs::create_directories(folder);
  const StagingFolder staging(folder);

  std::vector<std::pair<fs::path, fs::path>> moves;
  for (const auto& [name, contents] : files) {
    const fs::path staged = staging.path() / name;
    write_to_disk(staged, contents);
    if (fs::exists(fs::symlink_status(folder / name))) {
      moves.emplace_back(folder / name, staged.string() + ".earlier");
    }
    moves.emplace_back(staged, folder / name);
  }
  for (const auto& [name, contents] : files) {
    fs::create_directories((folder / name).parent_path());
  }
  rename_all(moves);
}

}  // namespace edgewise
