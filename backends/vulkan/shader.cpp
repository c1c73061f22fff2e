#include "backends/vulkan/shader.hpp"

#include <cstring>

#include "platform/float_environment.hpp"
#include "platform/hash.hpp"

namespace kiln::vulkan {
namespace {

using Word = std::uint32_t;

std::unique_ptr<Allocation> place_tables(Context& context, const VulkanShader& code) {
  if (code.tables.empty()) return nullptr;
  const std::size_t bytes = code.tables.size() * sizeof(Word);
  std::unique_ptr<Allocation> tables = Allocation::make(context, bytes, Purpose::arguments);
  std::memcpy(tables->host(), tables_at(code, tables->address()).data(), bytes);
  return tables;
}

Owned<VkPipelineLayout> create_layout(Context& context) {
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, device_abi::kVulkanPushBytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  const DeviceApi& api = context.api();
  return context.create(api.vkCreatePipelineLayout, api.vkDestroyPipelineLayout, info);
}

}  // namespace

Shader::Shader(Context& context, const CacheFolder& cache, const VulkanShader& code,
               std::string entry_point, bool fast_math)
    : context_(context),
      cache_(cache),
      entry_point_(std::move(entry_point)),
      pushed_(code.pushed),
      reads_arguments_(code.reads_arguments),
      tables_(place_tables(context, code)),
      layout_(create_layout(context)) {
  const Chip& chip = context.chip();
  const std::vector<Word> spirv =
      fast_math ? code.spirv : with_float_modes(code, chip.float32, chip.float64);
  digest_ = platform::digest(std::as_bytes(std::span(spirv)));
  const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = spirv.size() * sizeof(Word),
                                      .pCode = spirv.data()};
  const DeviceApi& api = context.api();
  module_ = context.create(api.vkCreateShaderModule, api.vkDestroyShaderModule, info);
}

Invocation Shader::invoke(const gpu::Dim3& block, std::span<const Word> parameter) {
  Invocation invocation{pipeline_for({block.x, block.y, block.z}), layout_.get()};
  const std::uint64_t tables = tables_ ? tables_->address() : 0;
  for (const Word word : pushed_) {
    invocation.pushed[invocation.pushed_words++] =
        word < device_abi::kVulkanTablesWord
            ? parameter[word]
            : static_cast<Word>(tables >> (32U * (word - device_abi::kVulkanTablesWord)));
  }
  return invocation;
}

// Each pipeline has a cache entry of its own, so processes never merge, and unused ones age out.
VkPipeline Shader::pipeline_for(const Shape& shape) {
  for (const auto& [known, pipeline] : pipelines_) {
    if (known == shape) return pipeline.get();
  }
  const std::string key =
      platform::digest(fmt::format("vulkan pipeline {} {} {} {} {}", context_.chip().identity,
                                   digest_, shape[0], shape[1], shape[2]));
  const std::vector<std::byte> stored = cache_.find_bytes(key);
  const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                       .initialDataSize = stored.size(),
                                       .pInitialData = stored.data()};
  const DeviceApi& api = context_.api();
  const Owned<VkPipelineCache> driver_cache =
      context_.create(api.vkCreatePipelineCache, api.vkDestroyPipelineCache, info);
  pipelines_.emplace_back(shape, compile(shape, driver_cache.get()));

  if (stored.empty() && !cache_.directory().empty()) {
    std::vector<std::byte> contents = contents_of(driver_cache.get());
    if (contents.size() > sizeof(VkPipelineCacheHeaderVersionOne)) {
      cache_.store_bytes(key, std::move(contents));
    }
  }
  return pipelines_.back().second.get();
}

Owned<VkPipeline> Shader::compile(const Shape& shape, VkPipelineCache driver_cache) const {
  constexpr std::array<VkSpecializationMapEntry, 4> kEntries{
      {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}, {device_abi::kVulkanVaryLoads, 12, 4}}};
  const std::array words{shape[0], shape[1], shape[2], context_.chip().speculates_loads ? 1U : 0U};
  const VkSpecializationInfo constants{kEntries.size(), kEntries.data(), sizeof words,
                                       words.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module_.get(),
                .pName = entry_point_.c_str(),
                .pSpecializationInfo = &constants},
      .layout = layout_.get()};
  const platform::DefaultFloatEnvironment folds_constants_exactly;
  VkPipeline pipeline = VK_NULL_HANDLE;
  const Status status = context_.api().vkCreateComputePipelines(context_.device(), driver_cache, 1,
                                                                &info, nullptr, &pipeline);
  if (!status.ok() && !status.is_out_of_memory() && status.result != VK_ERROR_DEVICE_LOST) {
    fail(ErrorCode::unsupported, "the driver of '{}' ({}) cannot compile '{}': {}", context_.id(),
         context_.chip().info.driver, entry_point_, status.to_string());
  }
  context_.check(status);
  return context_.own(pipeline, context_.api().vkDestroyPipeline);
}

// Empty if the driver fails, which only costs a compile next time.
std::vector<std::byte> Shader::contents_of(VkPipelineCache driver_cache) const {
  const auto& read = context_.api().vkGetPipelineCacheData;
  std::size_t bytes = 0;
  if (!read(context_.device(), driver_cache, &bytes, nullptr).ok()) return {};
  std::vector<std::byte> contents(bytes);
  if (!read(context_.device(), driver_cache, &bytes, contents.data()).ok()) return {};
  contents.resize(bytes);
  return contents;
}

}  // namespace kiln::vulkan
