#pragma once

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <string>

namespace edgewise {

// It is stored, so it must stay the same in every release and on every kind of CPU.
inline std::string lasting_checksum(std::string_view text) {
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}-{}", crc.checksum(), text.size());
}

}  // namespace edgewise
