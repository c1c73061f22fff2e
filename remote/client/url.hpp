#pragma once

#include "remote/transport/stream.hpp"

namespace kiln::remote {

/// rpc://HOST:PORT/DEVICE?OPTION=VALUE&...
struct Url {
  enum class Route : std::uint8_t { direct, proxy, tracker };

  /// Throws invalid_argument.
  static Url parse(std::string_view text);

  std::string text;
  Address address;
  std::string device = "auto";
  Route route = Route::direct;
  std::string key;  ///< The name at a proxy or tracker.
  std::string key_file;
  bool trusted_network = false;
  std::optional<int> priority;
  Seconds connect_timeout{30};
  std::optional<Seconds> timeout;  ///< Of the whole session.
};

}  // namespace kiln::remote
