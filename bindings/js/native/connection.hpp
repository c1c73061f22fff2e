// A server's side of one connection through a proxy, with the socket left to JavaScript.
#pragma once

#include <kiln/module.hpp>

namespace kiln::js {

/// Sends the greeting at once. `send(bytes)` gets all that is to go out, and `paired(seconds)` is
/// called when a client has come, with the time limit that it asks for, or 0. The module has:
///
///   receive(bytes)   takes the proxy's bytes, in pieces of any size, and answers them. Returns
///                    whether the connection goes on.
///   expire(seconds)  tells the client that the session has passed this limit.
Module connect(std::string_view key, Function send, Function paired);

}  // namespace kiln::js
