// Child processes.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::platform {

/// The descriptors that this process has open.
std::vector<int> open_descriptors();

/// Its reading end, and its writing end. Throws io.
std::array<int, 2> make_pipe();

/// A short text, in one piece. It ignores a reader that is gone.
void write_to_pipe(int descriptor, std::string_view text) noexcept;

/// Forks, and returns the child's id. The child has only the `kept` descriptors and the default
/// handlers of signals, leads a group of its own, works in `folder`, and dies with its parent. It
/// runs `body` and ends. Throws out_of_memory.
int start_child(const std::vector<int>& kept, const std::string& folder,
                const std::function<void()>& body);

/// Ends a child from within, on any thread, with no destructors.
[[noreturn]] void end_child() noexcept;

/// Kills a child, and all that it started.
void kill_child(int id) noexcept;

/// Waits for it. Empty if it ended itself as above, and else such as "Segmentation fault".
std::string reap_child(int id);

/// Runs a program from PATH to its end. Throws with what it printed, if it fails.
void run_program(const std::vector<std::string>& words);

}  // namespace kiln::platform
