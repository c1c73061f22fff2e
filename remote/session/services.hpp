// The global functions that clients expect of a server.
#pragma once

#include <map>

#include "remote/session/devices.hpp"
#include "remote/session/scratch.hpp"

namespace kiln::remote {

/// Both arguments must outlive the functions, and all that those return.
std::map<std::string, Function, std::less<>> make_services(Devices& devices,
                                                           const Scratch& scratch);

}  // namespace kiln::remote
