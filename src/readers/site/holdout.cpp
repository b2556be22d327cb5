#include "readers/site/holdout.h"

#include "io/timestamps.h"

namespace edgewise {
namespace {

Holdout parse_holdout(std::string_view text, const std::string& zone) {
  if (text.ends_with('%')) {
    return {.share = parse_share(text)};
  }
  if (text.find_first_of("-/:", 1) != std::string_view::npos) {
    return {.share = 0, .start = parse_timestamp(text, zone)};
  }
  try {
    const bool has_unit = text.find_first_not_of("0123456789.") != std::string_view::npos;
    return has_unit ? Holdout{.share = 0, .length_s = parse_duration(text)}
                    : Holdout{.share = parse_share(text)};
  } catch (const ValueError&) {
    throw ValueError(
        "write a share, a duration or a time, such as 30%, 4d or 2024-03-25T00:00:00Z");
  }
}

}  // namespace

Holdout read_holdout(const Field& field, const std::string& zone) {
  return field.read([&](std::string_view text) { return parse_holdout(text, zone); })
      .value_or(Holdout());
}

}  // namespace edgewise
