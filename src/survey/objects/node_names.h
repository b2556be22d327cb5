#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/json.h"

namespace edgewise {

// The names and addresses by which a label may refer to a node.
class NodeNames {
 public:
  NodeNames() = default;
  explicit NodeNames(const Json& nodes);

  // The value may have a port, and a host name may have or lack its domain. Empty if it is no
  // node's, or could be several.
  std::string node_at(std::string_view value) const;

 private:
  std::map<std::string, std::string, std::less<>> by_name_;
  std::map<std::string, std::string, std::less<>> by_alias_;
};

}  // namespace edgewise
