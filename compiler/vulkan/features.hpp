#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kiln::compiler::vulkan {

/// The features of image/vulkan_abi.hpp that a build may use, and those that it came to need.
class Features {
 public:
  explicit Features(std::vector<std::string> offered) : offered_(std::move(offered)) {}

  bool offers(std::string_view feature) const { return std::ranges::count(offered_, feature) != 0; }

  /// Needs an optional feature if it is offered, and says whether it is.
  bool take(std::string_view feature) {
    if (offers(feature)) need(feature);
    return offers(feature);
  }

  /// A device that lacks it refuses the kernel.
  void need(std::string_view feature) { needed_.emplace(feature); }

  std::vector<std::string> needed() const { return {needed_.begin(), needed_.end()}; }

 private:
  std::vector<std::string> offered_;
  std::set<std::string> needed_;
};

}  // namespace kiln::compiler::vulkan
