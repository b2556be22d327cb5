#pragma once

#include <cstddef>
#include <functional>

namespace edgewise::mdp {

// Calls work(0) ... work(count - 1), on several threads if `pays`.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work,
                    bool pays = true);

}  // namespace edgewise::mdp
