#include "io/text_file.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

constexpr std::size_t block_bytes = 256 << 10;
constexpr std::size_t run_bytes = 256 << 10;
constexpr std::int64_t stream_limit_gib = 64;
constexpr std::int64_t highest_gzip_ratio = 200;  // real logs pack to a tenth or a thirtieth
constexpr std::int64_t gzip_ratio_counts_from = 1LL << 30;

// Up to the last line's end. A final CR may be half of a CRLF, so it waits for what follows.
std::string_view whole_lines_of(std::string_view text) {
  text.remove_suffix(text.ends_with('\r') ? 1 : 0);
  return text.substr(0, text.find_last_of("\r\n") + 1);
}

}  // namespace

struct TextStream::Source {
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file{nullptr, gzclose};
  std::string encoding;
  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  std::vector<char> bytes = std::vector<char>(block_bytes);
  std::vector<char> converted = std::vector<char>(4 * block_bytes);
  std::array<UChar, 1024> pivot{};
  UChar* pivot_read = pivot.data();
  UChar* pivot_written = pivot.data();
  std::int64_t bytes_read = 0;

  // Chooses the converter by the first block, and takes the byte-order mark from its front.
  void start(std::string_view& block) {
    std::int32_t mark = 0;
    UErrorCode status = U_ZERO_ERROR;
    const char* marked = ucnv_detectUnicodeSignature(block.data(), block.size(), &mark, &status);
    block.remove_prefix(mark);
    from.adoptInstead(ucnv_open(marked ? marked : encoding.c_str(), &status));
    to.adoptInstead(ucnv_open("UTF-8", &status));
    if (U_FAILURE(status) != 0) {
      throw InputError(fmt::format(
          "encoding: '{}': unknown; write a name such as UTF-8, UTF-16LE or windows-1252",
          excerpt(encoding)));
    }
  }

  std::string_view convert(std::string_view block, bool is_last) {
    char* written = converted.data();
    const char* read = block.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(to.getAlias(), from.getAlias(), &written, written + converted.size(), &read,
                   read + block.size(), pivot.data(), &pivot_read, &pivot_written,
                   pivot.data() + pivot.size(), 0, static_cast<UBool>(is_last), &status);
    if (U_FAILURE(status) != 0) {
      throw InputError(fmt::format("encoding: '{}': {}; save the file as UTF-8", excerpt(encoding),
                                   u_errorName(status)));
    }
    return {converted.data(), written};
  }

  bool is_past_the_limit() const {
    const z_off_t packed = gzoffset(file.get());  // negative for a pipe
    return bytes_read > stream_limit_gib << 30 ||
           (bytes_read > gzip_ratio_counts_from && packed > 0 &&
            bytes_read / packed > highest_gzip_ratio);
  }
};

TextStream::TextStream(std::filesystem::path path, const std::string& encoding)
    : path_(std::move(path)), source_(std::make_unique<Source>()) {
  source_->encoding = encoding.empty() ? "UTF-8" : encoding;
  if (path_ == "-") {
    path_ = "standard input";
    source_->file.reset(gzdopen(dup(STDIN_FILENO), "rb"));
  } else {
    source_->file.reset(gzopen(path_.c_str(), "rb"));
  }
  if (!source_->file) {
    throw InputError(fmt::format("{}: cannot be opened ({}); check the path", path_.string(),
                                 std::strerror(errno)));
  }
  // The head of a very wide table must still reach past its titles and its header.
  constexpr std::ptrdiff_t fewest_line_ends = 200;
  std::ptrdiff_t line_ends = 0;
  while (!ended_ && (text_.size() < run_bytes ||
                     (line_ends < fewest_line_ends && text_.size() < longest_line))) {
    const auto known = std::ssize(text_);
    read_more();
    line_ends += std::count_if(text_.begin() + known, text_.end(),
                               [](char c) { return c == '\n' || c == '\r'; });
  }
}

TextStream::~TextStream() = default;

void TextStream::read_more() {
  Source& source = *source_;
  const int length = gzread(source.file.get(), source.bytes.data(), block_bytes);
  int status = Z_OK;
  const char* reason = gzerror(source.file.get(), &status);
  if (status != Z_OK) {
    throw InputError(fmt::format("{}; give a whole, readable file", reason));
  }
  source.bytes_read += length;
  if (source.is_past_the_limit()) {
    throw InputError(fmt::format(
        "{}: it unpacks past the limit of {} GiB, or of {} times its size; give a smaller file",
        path_.string(), stream_limit_gib, highest_gzip_ratio));
  }
  std::string_view block(source.bytes.data(), length);
  ended_ = block.size() < block_bytes;
  if (source.from.isNull() != 0) {
    source.start(block);
  }
  const std::string_view text = source.convert(block, ended_);
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(fmt::format(
        "{}: not text (a workbook, or UTF-16 with no byte-order mark?); save it as UTF-8 text, or "
        "name its `encoding`",
        path_.string()));
  }
  text_ += text;
}

std::string_view TextStream::head() const {
  const std::string_view lines = whole_lines_of(text_);
  return ended_ || lines.empty() ? text_ : lines;
}

std::string TextStream::whole(std::size_t limit_mib) {
  const std::size_t limit = limit_mib << 20;
  // Kept in pieces, so that a file past the limit is refused within that much memory.
  std::vector<std::string> pieces;
  std::size_t length = 0;
  while (true) {
    length += text_.size();
    pieces.push_back(std::exchange(text_, {}));
    if (length > limit) {
      throw InputError(fmt::format("{}: larger than the limit of {} MiB; give a smaller file",
                                   path_.string(), limit_mib));
    }
    if (ended_) {
      break;
    }
    read_more();
  }
  std::string text;
  text.reserve(length);
  for (std::string& piece : pieces) {
    text += std::exchange(piece, {});
  }
  return text;
}

void TextStream::for_each_run_of_lines(const std::function<void(std::string_view)>& take) {
  while (!ended_) {
    const std::string_view lines = whole_lines_of(text_);
    if (!lines.empty()) {
      take(lines);
      text_.erase(0, lines.size());
    }
    if (text_.size() > longest_line) {
      throw InputError(fmt::format("{}: a line is past the limit of {} MiB; check the file",
                                   path_.string(), longest_line >> 20));
    }
    for (const std::size_t wanted = text_.size() + run_bytes; !ended_ && text_.size() < wanted;) {
      read_more();
    }
  }
  take(text_);
}

std::string_view take_line(std::string_view& text) {
  // Each search is bounded, or a file that lacks one kind of ending would take quadratic time.
  constexpr std::size_t stride = 256;
  std::size_t length = 0;
  while (length < text.size()) {
    const std::string_view part = text.substr(length, stride);
    const std::string_view to_feed = part.substr(0, part.find('\n'));
    const std::size_t plain = std::min(to_feed.find('\r'), to_feed.size());
    length += plain;
    if (plain < part.size()) {
      break;
    }
  }
  const std::string_view line = text.substr(0, length + (text.substr(length, 2) == "\r\n" ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

std::string read_text(const std::filesystem::path& path, std::size_t limit_mib) {
  return TextStream(path).whole(limit_mib);
}

}  // namespace edgewise
