#include "policy/forecast/season.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

namespace edgewise {
namespace {

constexpr double unseen = std::numeric_limits<double>::quiet_NaN();
constexpr Seconds just_before_s = 1e-3;
constexpr std::array<std::pair<const char*, double Season::Slot::*>, 3> slot_figures{
    {{"mean", &Season::Slot::mean}, {"last", &Season::Slot::last}, {"peak", &Season::Slot::peak}}};

// Keeps the thousands of numbers in a plan short.
double to_four_places(double value) {
  return std::round(value * 1e4) / 1e4;
}

}  // namespace

Season::Season(const Shape& shape, const Json& state)
    : shape_(shape), slots_(static_cast<std::size_t>(shape.period_s / shape.slot_s)) {
  forget();
  if (state.is_null()) {
    return;
  }
  for (const auto& [name, figure] : slot_figures) {
    const std::vector<double> values = numbers_at(state, name, slots_.size());
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      slots_[slot].*figure = values[slot];
    }
  }
  open_ = static_cast<std::int64_t>(number_at(state, "open", -1e15, 1e15));
  open_sum_ = number_at(state, "open_sum", 0, never);
  open_count_ = number_at(state, "open_count", 0, never);
}

std::size_t Season::place_of(std::int64_t number) const {
  return static_cast<std::uint32_t>(number) % static_cast<std::uint32_t>(slots_.size());
}

void Season::close_slot() {
  if (open_count_ > 0) {
    Slot& slot = slots_[place_of(open_)];
    const double value = open_sum_ / open_count_;
    const double rate = std::isnan(slot.mean) ? 1 : shape_.learning_rate;
    const Slot before = std::isnan(slot.mean) ? Slot{} : slot;
    slot = {.mean = to_four_places(std::lerp(before.mean, value, rate)),
            .last = to_four_places(value),
            .peak = to_four_places(std::max(value, before.peak * (1 - rate / 4)))};
  }
  open_sum_ = 0;
  open_count_ = 0;
}

void Season::add(Seconds from, Seconds to, double value) {
  const std::int64_t last = number_at_time(to - just_before_s);
  for (std::int64_t number = number_at_time(from); number <= last; ++number) {
    if (number != open_) {
      close_slot();
      open_ = number;
    }
    open_sum_ += value;
    ++open_count_;
  }
}

std::optional<Season::Slot> Season::over(Seconds from, Seconds to) const {
  const std::int64_t first = number_at_time(from);
  Slot most{-never, -never, -never};
  std::size_t place = place_of(first);
  for (std::int64_t left = number_at_time(to - just_before_s) - first; left >= 0; --left) {
    // `max` keeps its first argument if the second is NaN.
    const Slot& slot = slots_[place];
    most = {std::max(most.mean, slot.mean), std::max(most.last, slot.last),
            std::max(most.peak, slot.peak)};
    place = place + 1 < slots_.size() ? place + 1 : 0;
  }
  return most.mean == -never ? std::nullopt : std::optional(most);
}

void Season::keep_only_last_period() {
  for (Slot& slot : slots_) {
    slot = {slot.last, slot.last, slot.last};
  }
}

void Season::forget() {
  std::ranges::fill(slots_, Slot{unseen, unseen, unseen});
  open_sum_ = 0;
  open_count_ = 0;
}

Json Season::state() const {
  Json json = {{"open", open_}, {"open_sum", open_sum_}, {"open_count", open_count_}};
  for (const auto& [name, figure] : slot_figures) {
    Json& values = json[name];
    for (const Slot& slot : slots_) {
      values.push_back(std::isnan(slot.mean) ? Json() : Json(slot.*figure));
    }
  }
  return json;
}

}  // namespace edgewise
