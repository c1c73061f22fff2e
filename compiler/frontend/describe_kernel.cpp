// Reads a kernel's signature from Clang's AST.
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

#include <kiln/kernel/abi.hpp>
#include <optional>

#include "compiler/frontend/cpp_kernel.hpp"

namespace kiln::compiler {
namespace {

using clang::QualType;
using Instance = clang::ClassTemplateSpecializationDecl;

// The instance of kiln::<name> that `type` is, or null.
const Instance* as_kiln(QualType type, llvm::StringRef name) {
  const auto* instance = llvm::dyn_cast_or_null<Instance>(type->getAsCXXRecordDecl());
  if (instance == nullptr || instance->getName() != name) return nullptr;
  const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(instance->getDeclContext());
  return space != nullptr && space->getName() == "kiln" ? instance : nullptr;
}

QualType type_argument(const Instance& instance) {
  return instance.getTemplateArgs()[0].getAsType();
}

int number_argument(const Instance& instance, unsigned position) {
  return static_cast<int>(instance.getTemplateArgs()[position].getAsIntegral().getExtValue());
}

// The last template parameter of a Group or a Shared.
Shape extent_arguments(const Instance& instance) {
  Shape extents;
  for (const auto& extent : instance.getTemplateArgs().asArray().back().pack_elements()) {
    extents.push_back(extent.getAsIntegral().getExtValue());
  }
  return extents;
}

struct Member {
  std::string name;
  QualType type;
  std::uint64_t offset = 0;
};

class Describer {
 public:
  explicit Describer(const clang::FunctionDecl& function)
      : function_(function), ast_(function.getASTContext()), location_(function.getLocation()) {}

  bool describe(CppKernel& kernel) {
    kernel.signature.name = qualified_name(function_);
    if (const auto* arguments = function_.getTemplateSpecializationArgs()) {
      kernel.signature.name += "<" + spell(arguments->asArray()) + ">";
    }
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function_);
    if (method != nullptr && !method->isStatic()) complain("a kernel cannot be a member function");
    if (function_.isVariadic()) complain("a kernel cannot take '...'");
    for (const clang::ParmVarDecl* declared : function_.parameters()) {
      add_parameter(*declared, kernel);
    }
    location_ = function_.getLocation();
    if (!function_.getReturnType()->isVoidType()) {
      if (kernel.signature.index_rank != 0) {
        complain("a kernel with an index cannot return a value; use a Sum, Min or Max parameter");
      }
      kernel.signature.result = element(function_.getReturnType());
    }
    return ok_;
  }

 private:
  static constexpr std::size_t kMostSlots = 2048;

  void complain(const std::string& message) {
    if (!ok_) return;
    ok_ = false;
    clang::DiagnosticsEngine& diagnostics = ast_.getDiagnostics();
    diagnostics.Report(location_,
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
        << message;
  }

  void complain_of_nesting(QualType type) {
    complain(quoted(type) + " can only be a kernel's parameter or a member of one");
  }

  std::string quoted(QualType type) const {
    return "'" + type.getAsString(ast_.getPrintingPolicy()) + "'";
  }

  std::uint64_t size_of(QualType type) const { return ast_.getTypeSizeInChars(type).getQuantity(); }
  std::uint64_t alignment_of(QualType type) const {
    return ast_.getTypeAlignInChars(type).getQuantity();
  }

  std::string qualified_name(const clang::NamedDecl& declared) const {
    clang::PrintingPolicy policy = ast_.getPrintingPolicy();
    policy.SuppressUnwrittenScope = 1;
    std::string name;
    llvm::raw_string_ostream stream(name);
    declared.printQualifiedName(stream, policy);
    return name;
  }

  // Fixed-width names, since `long` and `long long` are spelled differently on host and device.
  std::string spell(QualType type) const {
    const std::string qualifier = type.isConstQualified() ? "const " : "";
    if (type->isIntegerType() && !type->isBooleanType() && !type->isEnumeralType()) {
      return qualifier + (type->isSignedIntegerType() ? "int" : "uint") +
             std::to_string(ast_.getTypeSize(type)) + "_t";
    }
    if (const auto* instance = llvm::dyn_cast_or_null<Instance>(type->getAsCXXRecordDecl())) {
      return qualifier + qualified_name(*instance) + "<" +
             spell(instance->getTemplateArgs().asArray()) + ">";
    }
    if (const clang::TagDecl* tag = type->getAsTagDecl()) return qualifier + qualified_name(*tag);
    return type.getCanonicalType().getAsString(ast_.getPrintingPolicy());
  }

  std::string spell(llvm::ArrayRef<clang::TemplateArgument> arguments) const {
    std::string list;
    for (const clang::TemplateArgument& argument : arguments) {
      std::string text;
      if (argument.getKind() == clang::TemplateArgument::Type) {
        text = spell(argument.getAsType());
      } else if (argument.getKind() == clang::TemplateArgument::Pack) {
        text = spell(argument.getPackAsArray());
      } else {
        llvm::raw_string_ostream stream(text);
        if (argument.getKind() == clang::TemplateArgument::Integral &&
            argument.getIntegralType()->isAnyCharacterType()) {
          stream << argument.getAsIntegral();
        } else {
          argument.print(ast_.getPrintingPolicy(), stream, false);
        }
      }
      if (!text.empty()) list += (list.empty() ? "" : ", ") + text;
    }
    return list;
  }

  // A struct's fields after those of its bases, or at most `most` elements of an array.
  std::vector<Member> members(QualType type, std::uint64_t most) const {
    std::vector<Member> found;
    if (const auto* array = ast_.getAsConstantArrayType(type)) {
      const QualType item = array->getElementType();
      for (std::uint64_t i = 0; i < std::min(array->getZExtSize(), most); ++i) {
        found.push_back({"[" + std::to_string(i) + "]", item, i * size_of(item)});
      }
      return found;
    }
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record == nullptr || !record->hasDefinition()) return found;
    const clang::ASTRecordLayout& layout = ast_.getASTRecordLayout(record);
    for (const clang::CXXBaseSpecifier& base : record->bases()) {
      if (base.isVirtual()) continue;
      for (Member& member : members(base.getType(), most)) {
        member.offset +=
            layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity();
        found.push_back(std::move(member));
      }
    }
    for (const clang::FieldDecl* field : record->fields()) {
      found.push_back({field->getNameAsString(), field->getType(),
                       layout.getFieldOffset(field->getFieldIndex()) / 8});
    }
    return found;
  }

  static bool has_overlapping_members(QualType type) {
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    return record != nullptr &&
           (record->isUnion() || llvm::any_of(record->fields(), [](const clang::FieldDecl* field) {
              return field->isBitField();
            }));
  }

  std::optional<DataType> scalar(QualType type) const {
    const auto as = [&](TypeKind kind) { return DataType::scalar(kind, size_of(type)); };
    if (type->isEnumeralType()) return scalar(type->getAsEnumDecl()->getIntegerType());
    if (type->isBooleanType()) return as(TypeKind::boolean);
    if (type->isIntegerType() && !type->isBitIntType() && size_of(type) <= 8) {
      return as(type->isSignedIntegerType() ? TypeKind::signed_int : TypeKind::unsigned_int);
    }
    if (type->isSpecificBuiltinType(clang::BuiltinType::Float) ||
        type->isSpecificBuiltinType(clang::BuiltinType::Double)) {
      return as(TypeKind::floating);
    }
    return std::nullopt;
  }

  // Checks that host and device can share `type`, and folds its scalars into `digest`. Returns
  // false where they are not known one by one.
  bool fold_scalars(QualType type, std::uint64_t& digest) {
    if (as_kiln(type, "Group") != nullptr || as_kiln(type, "Shared") != nullptr) {
      complain(quoted(type) + " can only be a kernel's own parameter, and not a member of one");
    }
    if (const std::optional<DataType> found = scalar(type)) {
      digest = detail::add_member(digest, *found);
      return true;
    }
    if (type->isPointerType() || type->isReferenceType()) {
      complain(quoted(type) + " cannot pass between host and device; use a View or an index");
    } else if (special_kind(type)) {
      complain_of_nesting(type);
    } else if (!type->isRecordType() && !type->isConstantArrayType()) {
      complain("type " + quoted(type) + " cannot pass between host and device");
    } else if (!type.isTriviallyCopyableType(ast_)) {
      complain(quoted(type) + " is not trivially copyable, so it cannot pass to or from a device");
    }
    if (!ok_) return false;
    constexpr std::uint64_t kMostBytes = 4096;
    bool known = !has_overlapping_members(type) && size_of(type) <= kMostBytes;
    for (const Member& member : members(type, known ? kMostBytes : 1)) {
      known = fold_scalars(member.type, digest) && known;
    }
    return known;
  }

  ElementType element(QualType type) {
    if (const std::optional<DataType> found = scalar(type)) return {*found, {}};
    const Instance* vec = as_kiln(type, "Vec");
    if (const Instance* instance = vec != nullptr ? vec : as_kiln(type, "Mat")) {
      const ElementType inner = element(type_argument(*instance));
      Shape shape{number_argument(*instance, 1)};
      if (vec == nullptr) shape.push_back(number_argument(*instance, 2));
      if (inner.shape.rank() + shape.rank() > device_abi::kMaxRank) {
        complain(quoted(type) + " has too many axes");
        return {};
      }
      for (const std::int64_t extent : inner.shape) shape.push_back(extent);
      return {inner.scalar, shape};
    }
    if (special_kind(type)) {
      complain_of_nesting(type);
      return {};
    }
    if (type->isIncompleteType() || type->isArrayType() || size_of(type) >= (1U << 30U)) {
      complain(quoted(type) + " cannot be an element: it is incomplete, an array or too large");
      return {};
    }
    std::uint64_t digest = 0;
    const bool known = fold_scalars(type, digest);
    return {{TypeKind::structure, static_cast<std::uint32_t>(size_of(type)),
             static_cast<std::uint32_t>(alignment_of(type)), known ? digest : 0},
            {}};
  }

  static std::optional<ParameterKind> special_kind(QualType type) {
    if (as_kiln(type, "View") != nullptr) return ParameterKind::view;
    if (as_kiln(type, "Field") != nullptr) return ParameterKind::field;
    if (as_kiln(type, "Const") != nullptr) return ParameterKind::constant;
    if (as_kiln(type, "Sum") != nullptr) return ParameterKind::sum;
    if (as_kiln(type, "Min") != nullptr) return ParameterKind::min;
    if (as_kiln(type, "Max") != nullptr) return ParameterKind::max;
    return std::nullopt;
  }

  bool holds_special(QualType type) const {
    return special_kind(type) || llvm::any_of(members(type, 1), [&](const Member& member) {
             return holds_special(member.type);
           });
  }

  Parameter special(QualType type, ParameterKind kind) {
    const auto& instance = *llvm::cast<Instance>(type->getAsCXXRecordDecl());
    Parameter described{.kind = kind, .element = element(type_argument(instance))};
    const TypeKind inner = described.element.scalar.kind;
    if (kind == ParameterKind::view || kind == ParameterKind::field) {
      described.rank = number_argument(instance, 1);
      described.writable = !type_argument(instance).isConstQualified();
    } else if (kind == ParameterKind::constant) {
      if (!scalar(type_argument(instance))) complain("a Const holds a number, a bool or an enum");
    } else {
      described.writable = true;
      if (inner == TypeKind::structure || inner == TypeKind::boolean) {
        complain("a reduction holds a number, or a Vec or Mat of numbers");
      }
    }
    return described;
  }

  Parameter parameter(const Member& object, std::vector<std::uint64_t>& offsets) {
    Parameter described;
    if (const std::optional<ParameterKind> kind = special_kind(object.type)) {
      described = special(object.type, *kind);
    } else if (holds_special(object.type)) {
      described = pack(object, offsets);
    } else if (const auto* array = ast_.getAsConstantArrayType(object.type)) {
      // An array among a pack's members is passed as a Vec, or as a std::array of structs.
      described.element = element(array->getElementType());
      Shape shape{array->getZExtSize()};
      for (const std::int64_t extent : described.element.shape) shape.push_back(extent);
      described.element.shape = shape;
    } else {
      described.element = element(object.type);
    }
    if (described.kind != ParameterKind::pack) offsets.push_back(object.offset);
    if (offsets.size() > kMostSlots) complain("this parameter has too many members");
    described.name = object.name;
    return described;
  }

  Parameter pack(const Member& object, std::vector<std::uint64_t>& offsets) {
    if (has_overlapping_members(object.type) || !object.type.isTriviallyCopyableType(ast_)) {
      complain(quoted(object.type) +
               " holds views, so it must be trivially copyable, with no union or bit-field");
    }
    Parameter described{.kind = ParameterKind::pack};
    for (Member& member : members(object.type, kMostSlots + 1)) {
      if (!ok_) break;
      member.offset += object.offset;
      // A std::array is passed as its elements, not as a struct around them.
      const auto* record = object.type->getAsCXXRecordDecl();
      if (record != nullptr && record->isInStdNamespace()) return pack(member, offsets);
      described.members.push_back(parameter(member, offsets));
    }
    return described;
  }

  void add_shared(const Instance& shared, Signature& signature) {
    constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 30U;
    if (!signature.has_group()) complain("a Shared array needs a Group as the first parameter");
    std::uint64_t bytes = size_of(type_argument(shared));
    for (const std::int64_t extent : extent_arguments(shared)) {
      bytes = llvm::SaturatingMultiply(bytes, static_cast<std::uint64_t>(extent));
    }
    if (bytes > kMostBytes) complain("this Shared array has over 1 GiB, and no device has that");
    signature.shared_bytes.push_back(bytes);
  }

  void add_parameter(const clang::ParmVarDecl& declared, CppKernel& kernel) {
    location_ = declared.getLocation();
    const QualType type = declared.getType().getNonReferenceType();
    const unsigned position = declared.getFunctionScopeIndex();
    if (declared.getType()->isReferenceType() && !type.isConstQualified()) {
      complain("a kernel takes its parameters by value or by const reference");
    }
    if (type->isIncompleteType() || type->isFunctionType()) {
      complain(quoted(type) + " is not a complete object type here; take it by value");
      return;
    }
    if (const Instance* index = as_kiln(type, "Index"); index != nullptr) {
      if (position != 0) complain("an Index can only be a kernel's first parameter; use a Vec");
      kernel.signature.index_rank = number_argument(*index, 0);
      return;
    }
    if (const Instance* group = as_kiln(type, "Group"); group != nullptr) {
      if (position != 0) complain("a Group can only be a kernel's first parameter");
      kernel.signature.group = extent_arguments(*group);
      kernel.signature.index_rank = kernel.signature.group.rank();
      return;
    }
    ParameterObject object{size_of(type), alignment_of(type), {}};
    if (const Instance* shared = as_kiln(type, "Shared"); shared != nullptr) {
      add_shared(*shared, kernel.signature);
      object.is_shared = true;
      kernel.objects.push_back(std::move(object));
      return;
    }
    std::string name = declared.getNameAsString();
    if (name.empty()) name = "argument" + std::to_string(kernel.signature.parameters.size());
    kernel.signature.parameters.push_back(parameter({name, type, 0}, object.slot_offsets));
    kernel.objects.push_back(std::move(object));
  }

  const clang::FunctionDecl& function_;
  clang::ASTContext& ast_;
  clang::SourceLocation location_;
  bool ok_ = true;
};

}  // namespace

bool describe_kernel(const clang::FunctionDecl& function, CppKernel& kernel) {
  return Describer(function).describe(kernel);
}

}  // namespace kiln::compiler
