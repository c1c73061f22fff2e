#pragma once

#include <map>

#include "remote/server/supervisor.hpp"

namespace kiln::remote {

/// Keeps an offer at a tracker for each free place, and dials it again when it is lost.
class TrackerLink {
 public:
  TrackerLink(Supervisor& supervisor, const Address& tracker, int port)
      : supervisor_(supervisor), tracker_(tracker), port_(port) {}

  Task<> run();

  /// Whether a client's key is that of an offer, which is then used up.
  bool claim(std::string_view key);

 private:
  Task<> keep_offers(Tcp::socket& socket);
  Task<std::string> ask(Tcp::socket& socket, std::vector<std::byte> message);

  Supervisor& supervisor_;
  Address tracker_;
  int port_;
  /// By key: when it lapses, once the tracker has given it to a client.
  std::map<std::string, Deadline> offers_;
};

}  // namespace kiln::remote
