#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace edgewise {

// A column that may be written in either of two notations, such as with decimal points or with
// decimal commas. It is read in both until a cell rules one out. What they agree on is stored once.
class TwoReadings {
 public:
  // Whether the notation, 0 or 1, has fitted every cell so far.
  bool fits(int notation) const { return fits_[notation]; }
  // Whether both still fit, and some cell means another value in each.
  bool differ() const { return !own_[0].empty() || !own_[1].empty(); }
  std::size_t first_difference() const { return shared_.size(); }
  // A notation's values from the first difference on.
  const std::vector<double>& own(int notation) const { return own_[notation]; }
  const std::vector<double>& shared() const { return shared_; }

  // Takes one cell as each notation reads it, if it can. NaN is a gap. False if neither is left.
  bool add(std::optional<double> first, std::optional<double> second) {
    fits_ = {fits_[0] && first, fits_[1] && second};
    if (fits_[0] && fits_[1]) {
      if (!differ() && (*first == *second || std::isnan(*first))) {
        shared_.push_back(*first);
      } else {
        own_[0].push_back(*first);
        own_[1].push_back(*second);
      }
    } else if (fits_[0] || fits_[1]) {
      if (differ()) {
        keep_only(fits_[0] ? 0 : 1);
      }
      shared_.push_back(fits_[0] ? *first : *second);
    }
    return fits_[0] || fits_[1];
  }

  std::vector<double> take(int notation) {
    keep_only(notation);
    return std::move(shared_);
  }

 private:
  void keep_only(int notation) {
    shared_.insert(shared_.end(), own_[notation].begin(), own_[notation].end());
    own_ = {};
  }

  std::array<bool, 2> fits_{true, true};
  std::vector<double> shared_;
  std::array<std::vector<double>, 2> own_;
};

}  // namespace edgewise
