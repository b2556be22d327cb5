#include "learning/archive.h"

#include "model/errors.h"

namespace edgewise::learning {

void Archive::require(bool holds) {
  if (!holds) {
    throw ValueError("its contents do not fit this run");
  }
}

std::size_t Archive::transfer_length(std::size_t length, std::size_t item_size) {
  transfer(length);
  require(!loads_ || length <= unread_.size() / item_size);
  return length;
}

void Archive::transfer_bytes(void* bytes, std::size_t count) {
  if (loads_) {
    require(count <= unread_.size());
    unread_.remove_prefix(unread_.copy(static_cast<char*>(bytes), count));
  } else {
    written_.append(static_cast<const char*>(bytes), count);
  }
}

}  // namespace edgewise::learning
