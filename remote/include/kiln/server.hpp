// Runs other machines' kernels on this one's devices. A client can run any code as this user.
#pragma once

#include <chrono>
#include <functional>
#include <kiln/export.hpp>
#include <string>
#include <string_view>

namespace kiln {

/// Where serve() finds its clients, and what they may take.
struct ServerOptions {
  /// Where to listen. Off loopback, that needs a secret key.
  std::string host = "127.0.0.1";
  int port = 9090;  ///< 0 takes any free one.
  /// Holds the secret key that clients need. If it is empty, KILN_RPC_KEY_FILE or KILN_RPC_KEY is
  /// used.
  std::string key_file;

  /// "HOST:PORT" or "ws://HOST:PORT/ws", to dial TVM's proxy in place of listening.
  std::string proxy;
  /// "HOST:PORT", to take clients from TVM's tracker alone.
  std::string tracker;
  /// The name by which clients ask for this server at either. It is no secret.
  std::string key;
  /// The host that the tracker gives its clients, in place of the one that it sees.
  std::string advertised_host;
  /// Allows a proxy or tracker off loopback, through which anyone on the network can run code here.
  bool trusted_network = false;

  int max_sessions = 8;  ///< More clients wait for their turn.
  /// The longest session, or 0 for no limit. A client can ask for less.
  std::chrono::duration<double> time_limit{0};
  /// From a connection's start to its key, and again to its first frame.
  std::chrono::duration<double> handshake_limit{10};

  /// Gets a line for each connection, and for each change of state. The default is the logger.
  std::function<void(std::string_view)> log;
};

/// Serves until SIGTERM, SIGINT or SIGHUP, then ends all sessions and returns. Each session is a
/// forked process, which has the global functions and back ends of this one. So open no GPU before.
KILN_API void serve(const ServerOptions& options);

}  // namespace kiln
