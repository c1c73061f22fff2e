// A program's kernels on one executor.
#pragma once

#include <algorithm>
#include <deque>
#include <map>

#include "core/executor/executor_state.hpp"
#include "core/launch/variant_table.hpp"
#include "core/modules/program.hpp"

namespace kiln::detail {

class LoadedProgram;

struct LaunchOptions {
  const Tensor* result = nullptr;  ///< Takes the return value.
  const Label* label = nullptr;    ///< In place of the kernel's own.
  /// Part of a host transfer: it is never recorded, and runs even after a failure.
  bool transfer = false;
  const LaunchList* list = nullptr;  ///< With it, the range is one box.
  bool always = false;               ///< It runs even after a failure.
  bool any_field = false;            ///< As in ArgumentBlock.
};

class KernelState {
 public:
  KernelState(LoadedProgram& program, std::size_t index);
  ~KernelState();
  KernelState(const KernelState&) = delete;
  KernelState& operator=(const KernelState&) = delete;

  const Signature& signature() const { return info_.signature; }
  ExecutorState& executor() const { return executor_; }
  bool reduces() const { return std::ranges::any_of(layout_.slots, &Slot::is_reduction); }
  std::vector<Entry> entries() const;

  void launch(const Range& range, std::span<const Argument> arguments,
              const LaunchOptions& options = {});

 private:
  void queue(ArgumentBlock& block, const LaunchOptions& options);
  bool try_submit(ArgumentBlock& block, const Label& label);
  bool try_record(RecordingState& recording, ArgumentBlock& block, const Label& label);
  std::optional<LaunchCommand> command_for(ArgumentBlock& block) const;
  void add_code(const ArgumentBlock& block);
  Location unread_result();

  LoadedProgram& program_;
  ExecutorState& executor_;
  std::size_t index_;
  const KernelInfo& info_;
  ArgumentLayout layout_;
  std::size_t scratch_bytes_;
  bool narrows_;  ///< Whether the device has a use for narrow variants.
  bool changes_fields_;
  /// Lets one thread compile while the others wait for its result.
  platform::ForkSafeMutex compile_mutex_{platform::LockRank::kernel};

  // The queue's lock guards these.
  VariantTable variants_;
  std::vector<Entry> entries_;
  std::uint64_t site_base_ = 0;
  std::optional<Buffer> unread_result_;  ///< Takes the value that launch() has no use for.
};

/// It does not keep its executor alive, since the executor owns the one of Kiln's own kernels.
class LoadedProgram : public std::enable_shared_from_this<LoadedProgram> {
 public:
  LoadedProgram(ExecutorState& executor, std::shared_ptr<const Program> program);
  ~LoadedProgram();
  LoadedProgram(const LoadedProgram&) = delete;
  LoadedProgram& operator=(const LoadedProgram&) = delete;

  ExecutorState& executor() const { return executor_; }
  const Program& program() const { return *program_; }

  /// Throws not_found.
  KernelState& kernel(std::string_view name) { return kernels_[program_->find(name)]; }
  KernelState& kernel(std::size_t index) { return kernels_[index]; }

  /// Loads an image once, however many kernels it holds. It needs the queue's lock.
  ImageId load(const std::shared_ptr<const Image>& image);

 private:
  ExecutorState& executor_;
  std::shared_ptr<const Program> program_;
  /// Weak, so that compiled code is not held twice.
  std::map<std::weak_ptr<const Image>, ImageId, std::owner_less<>> images_;
  std::deque<KernelState> kernels_;
};

}  // namespace kiln::detail
