#pragma once

#include <map>
#include <string>

#include "model/json.h"

namespace edgewise {

// The log as a person reads it. Of the steps' decisions it shows only what has changed.
class LogText {
 public:
  // Whole lines for one entry of the JSON log. It may give none.
  std::string lines_for(const Json& entry);

 private:
  bool is_news(const std::string& subject, const std::string& text);

  bool is_watching_ = false;
  std::map<std::string, std::string> last_said_;  // by subject
};

}  // namespace edgewise
