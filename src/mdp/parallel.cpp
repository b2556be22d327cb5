#include "mdp/parallel.h"

#include <tbb/parallel_for.h>

namespace edgewise::mdp {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work, bool pays) {
  if (pays && count > 1) {
    tbb::parallel_for(std::size_t{0}, count, work);
    return;
  }
  for (std::size_t index = 0; index < count; ++index) {
    work(index);
  }
}

}  // namespace edgewise::mdp
