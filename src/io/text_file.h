#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace edgewise {

// A file as UTF-8, a block at a time, unpacked if it is gzip. The path `-` is standard input. A
// byte-order mark names the encoding; without one it is `encoding`, or else UTF-8. Throws
// InputError if the file cannot be read or is past a limit.
class TextStream {
 public:
  explicit TextStream(std::filesystem::path path, const std::string& encoding = "");
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;
  ~TextStream();

  const std::filesystem::path& path() const { return path_; }

  // The start of the file, to tell the format by: all of a small file, else whole lines if it has
  // any.
  std::string_view head() const;

  // Only one of these two may be called, once. Each starts from the beginning.
  std::string whole(std::size_t limit_mib);
  // Gives head(), then the rest in runs of whole lines. Memory does not grow with the file.
  void for_each_run_of_lines(const std::function<void(std::string_view)>& take);

 private:
  struct Source;

  void read_more();

  std::filesystem::path path_;
  std::unique_ptr<Source> source_;
  std::string text_;
  bool ended_ = false;
};

inline constexpr std::size_t longest_line = 16 << 20;

// Takes a line, with its ending (LF, CRLF or CR), from the front of `text`.
std::string_view take_line(std::string_view& text);

std::string read_text(const std::filesystem::path& path, std::size_t limit_mib);

}  // namespace edgewise
