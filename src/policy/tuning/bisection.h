#pragma once

#include <algorithm>
#include <functional>

namespace edgewise {

// The first of the rungs 0 to `count` - 1 that passes, or `count` if none does, given that those
// above a passing rung pass too. Each test is a replay, so it widens its stride from `guess` and
// then bisects: a good guess costs two tests.
inline int first_passing(int count, int guess, const std::function<bool(int)>& passes) {
  int failing = -1;
  int passing = count;
  int rung = std::max(0, std::min(guess, count - 1));
  for (int stride = 1; passing - failing > 1; stride *= 2) {
    (passes(rung) ? passing : failing) = rung;
    if (failing < 0) {
      rung = std::max(passing - stride, 0);
    } else if (passing == count) {
      rung = std::min(failing + stride, count - 1);
    } else {
      rung = failing + (passing - failing) / 2;
    }
  }
  return passing;
}

}  // namespace edgewise
