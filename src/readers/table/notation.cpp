#include "readers/table/notation.h"

#include "model/spelling.h"

namespace edgewise {

std::vector<std::string_view> notation_keys() {
  return {"date_order", "repeated_hour", "decimal"};
}

void Notation::set(std::string_view key, std::string_view text) {
  if (key == "date_order") {
    date_order = static_cast<DateOrder>(place_among(text, {"day-first", "month-first"}));
  } else if (key == "repeated_hour") {
    repeated_hour = static_cast<Occurrence>(place_among(text, {"first", "second"}));
  } else {
    decimal_mark = place_among(text, {"point", "comma"}) == 0 ? '.' : ',';
  }
}

}  // namespace edgewise
