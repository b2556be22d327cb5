#include "survey/update/replace_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>
#include <system_error>

#include "model/errors.h"

namespace edgewise {
namespace {

void fill_like(int descriptor, const std::filesystem::path& model, const std::string& bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fdopen(descriptor, "wb"), std::fclose);
  struct stat old{};
  // Only root may give a file away.
  const bool is_like_it = file && stat(model.c_str(), &old) == 0 &&
                          (fchown(descriptor, old.st_uid, old.st_gid) == 0 || geteuid() != 0) &&
                          fchmod(descriptor, old.st_mode & ALLPERMS) == 0;
  if (!is_like_it || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0 || fsync(descriptor) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + model.string());
  }
}

}  // namespace

std::string bytes_of_file(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

void replace_file(const std::filesystem::path& path, const std::string& before,
                  const std::string& after) {
  const std::filesystem::path target = std::filesystem::canonical(path);
  std::string staged = (target.parent_path() / ".edgewise-XXXXXX").string();
  const int descriptor = mkstemp(staged.data());
  if (descriptor < 0) {
    throw InputError(fmt::format("{}: its folder cannot be written to ({}); update a copy of it",
                                 path.string(), std::strerror(errno)));
  }
  try {
    fill_like(descriptor, target, after);
    if (bytes_of_file(target) != before) {
      throw std::runtime_error(fmt::format(
          "{} was edited during the update, and is left as it is; run it again", path.string()));
    }
    std::filesystem::rename(staged, target);
  } catch (const std::exception&) {
    unlink(staged.c_str());
    throw;
  }
}

}  // namespace edgewise
