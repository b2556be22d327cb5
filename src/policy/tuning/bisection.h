#pragma once

#include <algorithm>
#include <functional>

namespace edgewise {

// The first index below `count` that passes, or `count` if none does. Every index above one that
// passes must pass too. Each test is a replay, so the search doubles its stride outward from
// `guess` and then bisects: a good guess costs two tests.
inline int first_passing(int count, int guess, const std::function<bool(int)>& passes) {
  int failing = -1;
  int passing = count;
  int index = std::max(0, std::min(guess, count - 1));
  for (int stride = 1; passing - failing > 1; stride *= 2) {
    (passes(index) ? passing : failing) = index;
    if (failing < 0) {
      index = std::max(passing - stride, 0);
    } else if (passing == count) {
      index = std::min(failing + stride, count - 1);
    } else {
      index = failing + (passing - failing) / 2;
    }
  }
  return passing;
}

}  // namespace edgewise
