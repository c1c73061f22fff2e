// What the users of Asio share.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "remote/transport/stream.hpp"

namespace kiln::remote {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using SystemError = boost::system::error_code;

/// Throws device_unavailable.
std::vector<Tcp::endpoint> resolve(const Address& address);

/// Throws device_lost.
Tcp::socket connect(asio::io_context& io, const Address& address, Deadline deadline);

/// Sends small frames at once, and notices a peer's machine that went silent within two minutes.
void tune(Tcp::socket& socket);

/// Runs handlers until `done` is set. False at the deadline.
bool run_until(asio::io_context& io, const bool& done, Deadline deadline);

/// `events` are poll()'s. False at the deadline.
bool await_events(int descriptor, short events, Deadline deadline);

[[noreturn]] void throw_lost(const SystemError& error);

}  // namespace kiln::remote
