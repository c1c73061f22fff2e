#include "core/launch/kernel_state.hpp"

#include <algorithm>
#include <mutex>

#include "core/field/upkeep.hpp"
#include "core/profiler/profile_range.hpp"
#include "core/recording/recording_state.hpp"
#include "core/tensor/storage.hpp"
#include "image/gpu_targets.hpp"
#include "image/shared_memory.hpp"

namespace kiln::detail {
namespace {

// Choosing among precompiled entries costs no compile, so this only bounds the table.
constexpr std::size_t kPrecompiledLimit = 256;

std::size_t variant_limit(const LoadedProgram& program) {
  const ExecutorState& executor = program.executor();
  if (!program.program().compiles_for(executor.info())) return kPrecompiledLimit;
  return static_cast<std::size_t>(executor.options().max_variants);
}

// `shared_bytes` is that of the kernel's own arrays, or of its code.
void check_group_fits(const Signature& kernel, std::uint64_t shared_bytes,
                      const DeviceInfo& device) {
  if (!kernel.has_group()) return;
  if (kernel.group.count() > device.max_group_items) {
    fail(ErrorCode::unsupported,
         "kernel '{}' has groups of {} items, and the limit on device '{}' is {}", kernel.name,
         kernel.group.count(), device.id, device.max_group_items);
  }
  if (device.max_shared_bytes != 0 && shared_bytes > device.max_shared_bytes) {
    fail(ErrorCode::unsupported, "{}, and the limit on device '{}' is {}",
         describe_shared_need(kernel, shared_bytes), device.id, device.max_shared_bytes);
  }
}

}  // namespace

KernelState::KernelState(LoadedProgram& program, std::size_t index)
    : program_(program),
      executor_(program.executor()),
      index_(index),
      info_(program.program().kernels()[index]),
      layout_(lay_out_arguments(info_.signature)),
      scratch_bytes_(ArgumentBlock::scratch_bytes(layout_)),
      narrows_(std::ranges::any_of(executor_.info().targets, has_narrow_variants)),
      changes_fields_(std::ranges::any_of(
          layout_.slots, [](const Slot& slot) { return slot.activates || slot.deactivates; })),
      variants_(layout_.slots, variant_limit(program)) {}

KernelState::~KernelState() {
  const std::scoped_lock lock(executor_.queue().mutex());
  ResultChannel& results = executor_.results();
  if (site_base_ != 0) results.sites().drop(site_base_, results.last_ticket());
  if (unread_result_) executor_.queue().memory().free(*unread_result_);
}

std::vector<Entry> KernelState::entries() const {
  const std::scoped_lock lock(executor_.queue().mutex());
  return entries_;
}

void KernelState::launch(const Range& range, std::span<const Argument> arguments,
                         const LaunchOptions& options) {
  // On the stack, since hooks and deleters can launch from within a launch. kMaxArgumentBytes
  // bounds the size.
  void* scratch = __builtin_alloca(scratch_bytes_);
  ArgumentBlock block(executor_, signature(), layout_, scratch, range, arguments, options.list,
                      options.any_field);
  if (block.items() == 0) return;
  if (narrows_) block.add_gpu_facts();
  if (changes_fields_) {
    launch_and_keep_up(block, signature().name, [&] { queue(block, options); });
  } else {
    queue(block, options);
  }
}

void KernelState::queue(ArgumentBlock& block, const LaunchOptions& options) {
  const ResultChannel& results = executor_.results();
  block.bind(offsetof(device_abi::LaunchHeader, results),
             options.transfer || options.always ? results.idle_buffer() : results.buffer());
  if (signature().result) {
    block.bind(layout_.result_offset,
               options.result != nullptr ? location_of(*options.result) : unread_result());
  }

  const Label label = options.label != nullptr
                          ? *options.label
                          : Label{ProfileEventKind::launch, signature().name, block.items()};
  if (RecordingState* recording = options.transfer ? nullptr : RecordingState::active(executor_)) {
    while (!try_record(*recording, block, label)) add_code(block);
    return;
  }
  const ProfileRange submission(executor_.queue(), label.kind, label.name);
  while (!try_submit(block, label)) add_code(block);
}

std::optional<LaunchCommand> KernelState::command_for(ArgumentBlock& block) const {
  const std::optional<LoadedEntry> code = variants_.find(block.facts());
  if (!code) return std::nullopt;
  block.set_word(offsetof(device_abi::LaunchHeader, site_base), site_base_);
  return LaunchCommand{code->image,   code->entry,      signature().index_rank,
                       block.bytes(), block.bindings(), block.count()};
}

bool KernelState::try_submit(ArgumentBlock& block, const Label& label) {
  const Queue::Guard guard(executor_.queue());
  const std::optional<LaunchCommand> command = command_for(block);
  if (!command) return false;
  block.set_word(offsetof(device_abi::LaunchHeader, ticket), executor_.results().take_ticket());
  executor_.queue().submit(*command, label);
  return true;
}

bool KernelState::try_record(RecordingState& recording, ArgumentBlock& block, const Label& label) {
  std::optional<LaunchCommand> command;
  {
    const std::scoped_lock lock(executor_.queue().mutex());
    command = command_for(block);
  }
  if (!command) return false;
  recording.keep(program_.shared_from_this());
  for (const ArgumentBlock::Reach& reach : block.reaches()) {
    if (reach.field != nullptr) {
      recording.keep(reach.field->shared_from_this());
    } else {
      recording.keep(Access::storage(*reach.tensor));
    }
  }
  if (FieldState* field = block.listed_field()) recording.keep(field->shared_from_this());
  if (const Tensor* count = block.count_tensor()) recording.keep(Access::storage(*count));
  recording.add(*command, label);
  return true;
}

void KernelState::add_code(const ArgumentBlock& block) {
  const Facts facts = block.facts();
  Queue& queue = executor_.queue();
  const Program& program = program_.program();
  const bool compiles = program.compiles_for(executor_.info());
  std::optional<ProfileRange> range;
  if (compiles) range.emplace(queue, ProfileEventKind::compile, signature().name);

  const std::scoped_lock compiling(compile_mutex_);
  std::unique_lock lock(queue.mutex());
  if (variants_.find(facts)) return;
  const Variant variant = variants_.variant_for(block);
  lock.unlock();

  check_group_fits(signature(), shared_array_bytes(signature()), executor_.info());
  const auto start = Profiler::Clock::now();
  const Program::Code code = program.code_for(index_, variant, executor_.info());
  const auto end = Profiler::Clock::now();
  const Entry& entry = code.image->entries[code.entry];
  check_group_fits(signature(), entry.shared_bytes, executor_.info());

  lock.lock();
  const ImageId image = program_.load(code.image);
  if (site_base_ == 0) site_base_ = executor_.results().sites().add(info_, layout_.slots);
  variants_.add(facts, {image, code.entry});
  if (std::ranges::find(entries_, entry) == entries_.end()) entries_.push_back(entry);
  if (compiles && queue.profiler() != nullptr) {
    queue.profiler()->add_compile(signature().name, start, end);
  }
}

Location KernelState::unread_result() {
  const Queue::Guard guard(executor_.queue());
  if (!unread_result_) {
    const std::size_t bytes = signature().result.value_or(ElementType{}).size();
    unread_result_ = executor_.queue().memory().allocate(bytes);
  }
  return unread_result_->location;
}

LoadedProgram::LoadedProgram(ExecutorState& executor, std::shared_ptr<const Program> program)
    : executor_(executor), program_(std::move(program)) {
  for (std::size_t index = 0; index < program_->kernels().size(); ++index) {
    kernels_.emplace_back(*this, index);
  }
}

LoadedProgram::~LoadedProgram() {
  const Queue::Guard guard(executor_.queue());
  for (const auto& [image, id] : images_) executor_.queue().retire(id);
}

ImageId LoadedProgram::load(const std::shared_ptr<const Image>& image) {
  if (const auto found = images_.find(image); found != images_.end()) return found->second;
  const ImageId id = executor_.queue().device()->load(*image);
  images_.emplace(image, id);
  return id;
}

}  // namespace kiln::detail
