// A place in a kernel that reports to the host: a failure or a print.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "image/argument_layout.hpp"

namespace kiln {

/// Devices send only a site's number and its words. The text stays on the host.
struct Site {
  std::string file;
  std::uint32_t line = 0;
  std::string format;  ///< With {} fields, as std::format has them.
  /// A letter per word: i signed, u unsigned, f float, d double, b bool, v a view's label. Letters
  /// inside [ ], which can nest, fill one field as a list.
  std::string kinds;

  std::size_t word_count() const;

  friend bool operator==(const Site&, const Site&) = default;
};

/// The site's message. `slots` are its kernel's, and name the views.
/// Throws invalid_argument if the format does not fit the kinds.
std::string format_site(const Site& site, std::span<const std::uint64_t> words,
                        std::span<const Slot> slots);

}  // namespace kiln
