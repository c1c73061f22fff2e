#pragma once

#include "remote/server/tracker_link.hpp"

namespace kiln::remote {

/// Accepts clients, and checks their keys before they cost a process.
class Listener {
 public:
  /// Throws io if it cannot listen.
  Listener(Supervisor& supervisor, std::string secret);

  Task<> run();

 private:
  Task<> admit(Tcp::socket socket, std::string peer);

  Supervisor& supervisor_;
  std::string secret_;
  Tcp::acceptor acceptor_;
  std::optional<TrackerLink> tracker_;
  int waiting_ = 0;
};

}  // namespace kiln::remote
