#include "live/plans/gzip.h"

#include <zlib.h>

#include <new>

#include "model/errors.h"

namespace edgewise {
namespace {

constexpr int with_gzip_header = MAX_WBITS + 16;

void set_buffers(z_stream& stream, std::string& input, std::string& output) {
  stream.next_in = reinterpret_cast<Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = static_cast<uInt>(output.size());
}

}  // namespace

std::string gzipped(std::string text) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, with_gzip_header, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string bytes(deflateBound(&stream, text.size()), ' ');
  set_buffers(stream, text, bytes);
  deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

std::string gunzipped(std::string bytes, std::size_t most_bytes) {
  // The last four bytes give the size, lowest first.
  constexpr std::size_t size_bytes = 4;
  std::size_t size = 0;
  for (std::size_t back = 1; back <= size_bytes && back <= bytes.size(); ++back) {
    size = (size << 8) | static_cast<unsigned char>(bytes[bytes.size() - back]);
  }
  z_stream stream{};
  if (size > most_bytes || inflateInit2(&stream, with_gzip_header) != Z_OK) {
    throw ValueError("it is damaged");
  }
  std::string text(size, ' ');
  set_buffers(stream, bytes, text);
  const int status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (status != Z_STREAM_END) {
    throw ValueError("it is damaged");
  }
  return text;
}

}  // namespace edgewise
