#pragma once

#include "remote/transport/stream.hpp"

namespace kiln::remote {

/// rpc://HOST:PORT/DEVICE?OPTION=VALUE&...
struct Url {
  enum class Route : std::uint8_t { direct, proxy, tracker };

  /// Throws invalid_argument. No message holds a key.
  static Url parse(std::string_view text);

  std::string shown;  ///< The same, without a secret key.
  Address address;
  std::string device = "auto";
  Route route = Route::direct;
  std::string key;  ///< The name at a proxy or tracker, or else the secret.
  std::string key_file;
  bool trusted_network = false;
  int priority = 1;
  Seconds connect_timeout{30};
  std::optional<Seconds> timeout;  ///< Of the whole session.
};

}  // namespace kiln::remote
