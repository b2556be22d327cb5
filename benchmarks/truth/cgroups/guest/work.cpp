#include "work.h"

#include <cmath>
#include <cstdint>

#include "clock.h"

namespace edgewise::guest {
namespace {

// Under -icount each instruction takes the same guest time, and QEMU translates a NOP to nothing.
// So this loop is cheap for the host, and the guest can be as fast as a real core. In a slow guest
// the kernel's own work would add to the load.
[[gnu::noinline, gnu::aligned(1024)]] void spin(std::int64_t turns) {
  for (; turns > 0; --turns) {
    asm volatile(".rept 500\n nop\n .endr");
  }
}

double measure_turns_per_s() {
  constexpr std::int64_t turns = 2'000'000;
  const Clock clock;
  const double began_s = clock.now_s();
  spin(turns);
  return turns / (clock.now_s() - began_s);
}

}  // namespace

Work::Work() : turns_per_s_(measure_turns_per_s()) {}

void Work::use_cpu(double cpu_s) const {
  spin(std::llround(cpu_s * turns_per_s_));
}

}  // namespace edgewise::guest
