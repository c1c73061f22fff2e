// The launches of Kiln's own that keep a field's pools and lists right.
//
// Between any two launches of a user, a pool's list holds exactly its active nodes, and all memory
// that is inactive is zero. Counts stay on the device, so none of this waits, and all can be
// recorded. Its steps are queued together, so no other thread's command falls between them.
#pragma once

#include <functional>
#include <initializer_list>

#include "core/field/field_state.hpp"
#include "core/launch/kernel_state.hpp"

namespace kiln::detail {

/// Launches the kernels of core/builtin/field_*.hpp on one field, which each takes first.
class FieldLauncher {
 public:
  /// With `always`, they run after a failure too.
  explicit FieldLauncher(FieldState& field, bool always = false);

  using Arguments = std::initializer_list<Argument>;

  /// The name of the instance of a kernel that moves the field's cells.
  std::string for_cells(std::string_view name) const;
  std::uint32_t word_bytes() const;

  void launch(std::string_view name, const Range& range, Arguments arguments = {}) const;
  /// Runs `box` along axis 0, as many times as a member of a list's device_abi::LevelState says.
  /// That is not expected to exceed the entries of list `bound`.
  void repeat(std::string_view name, std::uint32_t list, std::size_t member, std::uint32_t bound,
              const Range& box, Arguments arguments) const;
  /// Runs `box` once for each entry of a list.
  void for_entries(std::string_view name, std::uint32_t list, const Range& box,
                   Arguments arguments) const;

 private:
  void launch(std::string_view name, const Range& range, Arguments arguments,
              const LaunchList* list) const;

  FieldState& field_;
  bool always_;
};

/// Brings a list up to date. It costs two empty launches if it is.
void refresh_list(FieldState& field, std::uint32_t list);

void deactivate_all(FieldState& field);

/// Queues a launch over a level of the user's.
void launch_over(FieldState& field, int level, KernelState& kernel,
                 std::span<const Argument> arguments);

/// Queues a launch that can change what is active, through `submit`, and the upkeep that it needs.
void launch_and_keep_up(const ArgumentBlock& block, std::string_view name,
                        const std::function<void()>& submit);

}  // namespace kiln::detail
