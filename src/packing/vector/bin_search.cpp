#include "packing/vector/bin_search.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <optional>

#include "packing/random.h"

namespace edgewise::packing {
namespace {

// The weight that an item gains for each step in the pool, as a share of its size.
constexpr double weight_for_waiting = 0.01;

// None, one or two items. A place that is not taken holds the item of no size and no weight.
using ItemPair = std::array<std::size_t, 2>;

struct Trade {
  ItemPair entering{};
  ItemPair leaving{};
  std::size_t bin = 0;
  double gain = -std::numeric_limits<double>::infinity();
};

class BinSearch {
 public:
  BinSearch(const VectorInstance& instance, const Placement& packing, std::uint64_t seed)
      : instance_(instance),
        nothing_(instance.items()),
        bins_(count_servers(packing), Bin{.room = instance.capacities}),
        stays_until_(instance.items() + 1),
        random_(seed) {
    const std::vector<float> sizes = surrogate_sizes(instance);
    const double mean = std::max(
        1e-9, std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size()));
    for (const float size : sizes) {
      sizes_.push_back(std::max(0.01, size / mean));
    }
    sizes_.push_back(0);
    instance_.sizes.resize(instance.sizes.size() + instance.dimensions());
    for (std::size_t item = 0; item < packing.size(); ++item) {
      put(item, bins_[packing[item]]);
    }
  }

  int bins() const { return static_cast<int>(bins_.size()); }

  // Whether all items found room in one bin less before the work ran out.
  bool drop_a_bin(std::int64_t& work) {
    weights_ = sizes_;
    const auto lightest = std::ranges::min_element(bins_, {}, [&](const Bin& bin) {
      return std::accumulate(bin.items.begin(), bin.items.end(), 0.0,
                             [&](double sum, std::size_t item) { return sum + sizes_[item]; });
    });
    pool_ = lightest->items;
    bins_.erase(lightest);
    while (!pool_.empty() && work > 0) {
      ++step_;
      if (const auto trade = best_trade(work)) {
        make(*trade);
      }
      for (const std::size_t item : pool_) {
        weights_[item] += weight_for_waiting * sizes_[item];
      }
    }
    return pool_.empty();
  }

  Placement packing() const {
    Placement placement(nothing_);
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
      for (const std::size_t item : bins_[bin].items) {
        placement[item] = static_cast<int>(bin);
      }
    }
    return placement;
  }

 private:
  struct Bin {
    std::vector<std::size_t> items;
    std::vector<std::int64_t> room;
  };

  double weight_of(const ItemPair& items) const { return weights_[items[0]] + weights_[items[1]]; }

  // Every one or two of a few items drawn from the pool, heaviest first.
  std::vector<ItemPair> draw_offers() {
    constexpr std::size_t most_drawn = 6;
    const std::size_t drawn = std::min(pool_.size(), most_drawn);
    std::vector<ItemPair> offers;
    for (std::size_t a = 0; a < drawn; ++a) {
      std::swap(pool_[a], pool_[a + random_below(pool_.size() - a, random_)]);
      offers.push_back({pool_[a], nothing_});
      for (std::size_t b = 0; b < a; ++b) {
        if (fits({pool_[a], pool_[b]}, {nothing_, nothing_}, instance_.capacities)) {
          offers.push_back({pool_[a], pool_[b]});
        }
      }
    }
    std::ranges::stable_sort(offers, std::greater(),
                             [&](const ItemPair& offer) { return weight_of(offer); });
    return offers;
  }

  bool fits(const ItemPair& entering, const ItemPair& leaving,
            const std::vector<std::int64_t>& room) const {
    const auto in_a = instance_.size_of(entering[0]);
    const auto in_b = instance_.size_of(entering[1]);
    const auto out_a = instance_.size_of(leaving[0]);
    const auto out_b = instance_.size_of(leaving[1]);
    for (std::size_t at = 0; at < room.size(); ++at) {
      if (in_a[at] + in_b[at] - out_a[at] - out_b[at] > room[at]) {
        return false;
      }
    }
    return true;
  }

  std::optional<Trade> best_trade(std::int64_t& work) {
    const std::vector<ItemPair> offers = draw_offers();
    Trade best;
    const auto consider = [&](std::size_t bin, const ItemPair& leaving) {
      --work;
      if (stays_until_[leaving[0]] > step_ || stays_until_[leaving[1]] > step_) {
        return;
      }
      for (const ItemPair& entering : offers) {
        const double gain = weight_of(entering) - weight_of(leaving);
        if (gain <= best.gain) {
          return;
        }
        --work;
        if (fits(entering, leaving, bins_[bin].room)) {
          best = {entering, leaving, bin, gain};
        }
      }
    };
    const std::size_t first = random_below(bins_.size(), random_);
    for (std::size_t turn = 0; turn < bins_.size(); ++turn) {
      const std::size_t bin = (first + turn) % bins_.size();
      const std::vector<std::size_t>& items = bins_[bin].items;
      consider(bin, {nothing_, nothing_});
      for (std::size_t a = 0; a < items.size(); ++a) {
        consider(bin, {items[a], nothing_});
        for (std::size_t b = 0; b < a; ++b) {
          consider(bin, {items[a], items[b]});
        }
      }
    }
    return best.gain > Trade().gain ? std::optional(best) : std::nullopt;
  }

  void make(const Trade& trade) {
    Bin& bin = bins_[trade.bin];
    for (const std::size_t item : trade.leaving) {
      if (item != nothing_) {
        std::erase(bin.items, item);
        std::ranges::transform(bin.room, instance_.size_of(item), bin.room.begin(), std::plus());
        pool_.push_back(item);
      }
    }
    for (const std::size_t item : trade.entering) {
      if (item != nothing_) {
        std::erase(pool_, item);
        put(item, bin);
        stays_until_[item] = step_ + 2 + random_below(5, random_);
      }
    }
  }

  void put(std::size_t item, Bin& bin) const {
    bin.items.push_back(item);
    std::ranges::transform(bin.room, instance_.size_of(item), bin.room.begin(), std::minus());
  }

  VectorInstance instance_;  // with one more item, `nothing_`
  std::size_t nothing_;
  std::vector<Bin> bins_;
  std::vector<std::size_t> pool_;
  std::vector<double> sizes_;
  std::vector<double> weights_;
  std::vector<std::size_t> stays_until_;  // an item just packed is not traded straight back
  std::size_t step_ = 0;
  Random random_;
};

}  // namespace

Placement search_fewer_bins(const VectorInstance& instance, Placement packing, int enough,
                            std::int64_t work, std::uint64_t seed) {
  BinSearch search(instance, packing, seed);
  while (search.bins() > std::max(enough, 1) && search.drop_a_bin(work)) {
    packing = search.packing();
  }
  return packing;
}

}  // namespace edgewise::packing
