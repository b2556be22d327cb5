#include "formats/text_file.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "model/errors.h"

namespace edgewise {
namespace {

std::string read_bytes(const std::filesystem::path& path, std::size_t limit_mib) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) {
    throw InputError(fmt::format("{}: cannot be opened ({}); check the path", path.string(),
                                 std::strerror(errno)));
  }
  std::string bytes;
  std::array<char, 1 << 16> block{};
  int length = 0;
  while ((length = gzread(file.get(), block.data(), block.size())) > 0) {
    bytes.append(block.data(), length);
    if (bytes.size() > limit_mib << 20) {
      throw InputError(fmt::format("{}: larger than the limit of {} MiB; give a smaller file",
                                   path.string(), limit_mib));
    }
  }
  int status = Z_OK;
  const char* reason = gzerror(file.get(), &status);
  if (status != Z_OK) {
    throw InputError(fmt::format("{}; give a whole, readable file", reason));
  }
  return bytes;
}

}  // namespace

std::string read_text(const std::filesystem::path& path, std::size_t limit_mib) {
  const std::string bytes = read_bytes(path, limit_mib);
  const auto length = static_cast<std::int32_t>(bytes.size());
  std::int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), length, &mark, &status);
  std::string text;
  icu::UnicodeString(bytes.data() + mark, length - mark, encoding ? encoding : "UTF-8")
      .toUTF8String(text);
  if (text.find('\0') != std::string::npos) {
    throw InputError(fmt::format(
        "{}: not text (a workbook, or UTF-16 with no byte-order mark?); save it as UTF-8 text",
        path.string()));
  }
  return text;
}

}  // namespace edgewise
