#pragma once

#include <kiln/module.hpp>
#include <memory>
#include <string>
#include <vector>

namespace kiln::detail {

/// What every kind of module has: a name, functions and imports.
class ModuleState : public std::enable_shared_from_this<ModuleState> {
 public:
  explicit ModuleState(std::string name) : name_(std::move(name)) {}
  virtual ~ModuleState() = default;
  ModuleState(const ModuleState&) = delete;
  ModuleState& operator=(const ModuleState&) = delete;

  const std::string& name() const { return name_; }

  /// Empty if there is none.
  virtual Function own_function(std::string_view name) = 0;
  virtual std::vector<std::string> function_names() const = 0;

  /// The defaults are for a module with no kernels.
  virtual KernelState& kernel(std::string_view name);
  virtual std::vector<Signature> signatures() const { return {}; }

  /// Empty if there is none.
  Function imported_function(std::string_view name) const;
  void import(std::shared_ptr<ModuleState> other);
  std::vector<std::shared_ptr<ModuleState>> imports() const;

 private:
  /// All that it imports, directly or not: depth first, and each once. It needs the imports' lock.
  std::vector<std::shared_ptr<ModuleState>> reachable() const;

  std::string name_;
  std::vector<std::shared_ptr<ModuleState>> imports_;
};

}  // namespace kiln::detail
