#include "studies/packing/vbp_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/text_file.h"
#include "model/errors.h"
#include "model/spelling.h"
#include "model/units.h"

namespace edgewise {
namespace {

constexpr std::size_t vbp_limit_mib = 64;
constexpr std::int64_t most_vbp_dimensions = 1000;
constexpr std::int64_t most_vbp_items = 20'000;
constexpr std::int64_t most_vbp_sizes = 2'000'000;
constexpr std::int64_t largest_vbp_size = 100'000'000'000'000;

class VbpNumbers {
 public:
  explicit VbpNumbers(const std::filesystem::path& path)
      : path_(path.string()), text_(read_text(path, vbp_limit_mib)) {}

  std::string place() const { return fmt::format("{}:{}", path_, line_); }

  // Empty at the end of the file. A `#` starts a comment.
  std::string_view next_word() {
    for (; at_ < text_.size() && (is_blank(text_[at_]) || text_[at_] == '#'); ++at_) {
      if (text_[at_] == '#') {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size()) - 1;
      } else if (text_[at_] == '\n' || (text_[at_] == '\r' && text_[at_ + 1] != '\n')) {
        ++lines_ended_;
      }
    }
    const std::size_t first = at_;
    for (; at_ < text_.size() && !is_blank(text_[at_]); ++at_) {
      line_ = lines_ended_ + 1;
    }
    return std::string_view(text_).substr(first, at_ - first);
  }

  std::int64_t next(std::string_view meaning, std::int64_t least, std::int64_t most) {
    const std::string_view word = next_word();
    if (word.empty()) {
      throw InputError(fmt::format(
          "{}: the file ends before {}; check the numbers of dimensions and items, and that each "
          "item has its sizes and a count",
          place(), meaning));
    }
    try {
      const std::int64_t value = parse_integer(word);
      if (value < least || value > most) {
        throw ValueError(fmt::format("write a whole number from {} to {}", least, most));
      }
      return value;
    } catch (const ValueError& error) {
      throw InputError(
          fmt::format("{}: {}: '{}': {}", place(), meaning, excerpt(word), error.what()));
    }
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

  std::string path_;
  std::string text_;
  std::size_t at_ = 0;
  int lines_ended_ = 0;
  int line_ = 1;  // of the last word
};

}  // namespace

packing::VectorInstance read_vbp_file(const std::filesystem::path& path,
                                      std::vector<std::string>& warnings) {
  VbpNumbers numbers(path);
  packing::VectorInstance instance;
  const std::int64_t dimensions = numbers.next("the number of dimensions", 1, most_vbp_dimensions);
  for (std::int64_t dimension = 0; dimension < dimensions; ++dimension) {
    instance.capacities.push_back(numbers.next("a capacity", 1, largest_vbp_size));
  }
  const std::int64_t most_items = std::min(most_vbp_items, most_vbp_sizes / dimensions);
  std::vector<std::int64_t> sizes(dimensions);
  for (auto kinds = numbers.next("the number of items", 1, most_items); kinds > 0; --kinds) {
    for (std::int64_t& size : sizes) {
      size = numbers.next("a size", -largest_vbp_size, largest_vbp_size);
    }
    if (const std::int64_t least = std::ranges::min(sizes); least < 0) {
      warnings.push_back(fmt::format("{}: item {} has the negative size {}; it is taken as given",
                                     numbers.place(), instance.items(), least));
    }
    const std::int64_t room = most_items - static_cast<std::int64_t>(instance.items());
    for (auto count = numbers.next("an item's count", 0, room); count > 0; --count) {
      instance.sizes.insert(instance.sizes.end(), sizes.begin(), sizes.end());
    }
  }
  if (const std::string_view word = numbers.next_word(); !word.empty()) {
    throw InputError(
        fmt::format("{}: '{}': more than the items that the file announces; correct their number",
                    numbers.place(), excerpt(word)));
  }
  if (instance.items() == 0) {
    throw InputError(fmt::format("{}: every count is 0; give at least one item", path.string()));
  }
  return instance;
}

}  // namespace edgewise
