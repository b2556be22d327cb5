#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace edgewise::learning {

// Saves values as bytes, or loads them back. A class lists its members once, in `archive`, for
// both directions. Loading throws ValueError on bytes that do not fit.
class Archive {
 public:
  Archive() = default;                                                        // saves
  explicit Archive(std::string_view saved) : loads_(true), unread_(saved) {}  // loads

  bool loads() const { return loads_; }
  const std::string& bytes() const { return written_; }

  template <typename... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }

  // For a vector whose length changes as a run goes on. With operator(), the saved length must
  // match.
  template <typename Value, typename Allocator>
  void growing(std::vector<Value, Allocator>& values) {
    values.resize(transfer_length(values.size(), sizeof(Value)));
    transfer(values);
  }

  // For a check on what was loaded. Throws ValueError if it fails.
  static void require(bool holds);

 private:
  template <typename Value>
  void transfer(Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    transfer_bytes(&value, sizeof(Value));
  }
  template <typename Value, typename Allocator>
  void transfer(std::vector<Value, Allocator>& values) {
    static_assert(std::is_trivially_copyable_v<Value>);
    require(transfer_length(values.size(), sizeof(Value)) == values.size());
    transfer_bytes(values.data(), values.size() * sizeof(Value));
  }
  std::size_t transfer_length(std::size_t length, std::size_t item_size);
  void transfer_bytes(void* bytes, std::size_t count);

  bool loads_ = false;
  std::string_view unread_;
  std::string written_;
};

}  // namespace edgewise::learning
