#include <gmock/gmock.h>

#include <thread>

#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;

double halve(double x) { return x / 2; }

TEST(Functions, AreMadeFromAnyCallable) {
  struct Counter {
    int operator()() { return ++count; }
    int count = 0;
  };
  EXPECT_EQ(Function(halve)(3).as<double>(), 1.5);
  EXPECT_EQ(Function(std::function<double(double)>(halve))(1.0F).as<double>(), 0.5);
  EXPECT_EQ(Function([owned = std::make_unique<int>(4)] { return *owned; })().as<int>(), 4);
  EXPECT_EQ(Function([](Values all) { return all.size(); })(1, "two", nullptr).as<int>(), 3);
  EXPECT_EQ(Function([](const auto& all) { return all.size(); })(1, 2).as<int>(), 2);
  EXPECT_TRUE(Function([](const std::string&) {})("text").is_none());
  const Function counter = Counter{};
  counter();
  EXPECT_EQ(Function(counter)().as<int>(), 2);
}

TEST(Functions, TakeAndReturnFunctionsAndKeepWhatTheyReturn) {
  const Function twice = [](const Function& f) {
    return Function([f](const Value& x) { return f(f(x)); });
  };
  EXPECT_EQ(twice(Function(halve)).as<Function>()(8).as<double>(), 2);
  const Function first = [](Values all) { return all[0]; };
  const Value text = first(std::string(50, 'a'));
  const Value tensor = first(Executor("cpu").upload(Ints{7}));
  EXPECT_EQ(text.as<std::string>(), std::string(50, 'a'));
  EXPECT_EQ(tensor.as<Tensor>().item<int>(), 7);
}

TEST(Functions, MayReturnAViewOfTheirArgument) {
  const std::string text(50, 'a');
  EXPECT_EQ(Function([](const std::string& own) { return std::string_view(own); })(text)
                .as<std::string>(),
            text);
  EXPECT_EQ(Function([](const char* own) { return own; })(std::string_view(text).substr(1, 40))
                .as<std::string>(),
            text.substr(10));
}

TEST(Functions, LambdasPassAsFunctions) {
  const Function compose = [](const Function& f, const Function& g) {
    return [f, g](double x) { return f(g(x)); };
  };
  EXPECT_EQ(compose([](double x) { return x + 1; }, halve).as<Function>()(8).as<double>(), 5);
}

TEST(Functions, ErrorsNameTheArgumentOrPassThrough) {
  const Function f = [](int, const Tensor&) {};
  EXPECT_ERROR(invalid_argument, f(1), "takes 2 arguments", "given 1");
  EXPECT_ERROR(invalid_argument, f(1, "x"), "argument 1", "expected a tensor", "the string 'x'");
  EXPECT_ERROR(invalid_state, Function()(), "empty");
  EXPECT_THROW(Function([] { throw std::range_error("mine"); })(), std::range_error);
}

TEST(Registry, RegistersOverridesListsAndRemoves) {
  register_function("test.f", [] { return 1; });
  const Function first = get_function("test.f");
  EXPECT_ERROR(invalid_argument, register_function("test.f", halve), "'test.f'", "override");
  EXPECT_EQ(get_function("test.f"), first);
  register_function("test.f", [] { return 2; }, /*override=*/true);
  EXPECT_EQ(get_function("test.f")().as<int>(), 2);
  EXPECT_THAT(list_functions(), Contains("test.f"));
  EXPECT_TRUE(remove_function("test.f"));
  EXPECT_FALSE(remove_function("test.f"));
  EXPECT_FALSE(find_function("test.f"));
  EXPECT_EQ(first().as<int>(), 1);
  EXPECT_ERROR(not_found, get_function("test.f"), "'test.f'");
  EXPECT_ERROR(invalid_argument, register_function("", halve), "name");
  EXPECT_ERROR(invalid_argument, register_function("test.f", {}), "empty");
}

TEST(Registry, AFunctionsDestructorMayUseIt) {
  int destroyed = 0;
  const auto add = [&] {
    const std::shared_ptr<void> guard(
        nullptr, [&](void*) { destroyed += find_function("test.absent") ? 0 : 1; });
    register_function("test.f", [guard] {}, /*override=*/true);
  };
  add();
  add();
  remove_function("test.f");
  EXPECT_EQ(destroyed, 2);
}

TEST(Registry, ServesManyThreads) {
  const auto work = [](int number) {
    const std::string own = "test." + std::to_string(number);
    for (int round = 0; round < 500; ++round) {
      register_function(own, [round] { return round; });
      register_function("test.shared", halve, /*override=*/true);
      EXPECT_THAT(list_functions(), Contains(own));
      EXPECT_EQ(get_function("test.shared")(get_function(own)()).as<double>(), round / 2.0);
      remove_function(own);
    }
  };
  const std::array threads{std::jthread(work, 0), std::jthread(work, 1), std::jthread(work, 2)};
}

TEST(Modules, LookInTheirImportsDepthFirst) {
  const auto says = [](const char* name, const char* key) {
    return Module::from_functions(name, {{key, [name] { return name; }}});
  };
  const Module root = says("root", "own");
  const Module left = says("left", "own");
  const Module deep = says("deep", "shared");
  root.import(left);
  root.import(says("right", "shared"));
  root.import(left);
  left.import(deep);
  EXPECT_EQ(root.function("own")().as<std::string>(), "root");
  EXPECT_EQ(root.function("shared")().as<std::string>(), "deep");
  EXPECT_FALSE(root.find_function("shared", /*search_imports=*/false));
  EXPECT_EQ(root.imports().size(), 2U);
  EXPECT_THAT(root.function_names(), ElementsAre("own"));
  EXPECT_ERROR(not_found, root.function("other"), "'root' has no function 'other'", "it has own");
  EXPECT_ERROR(invalid_argument, deep.import(root), "cycle");
  EXPECT_ERROR(invalid_argument, root.import(root), "cycle");
  EXPECT_ERROR(invalid_state, root.import({}), "empty");
}

TEST(Timer, CountsItsCallsAndReachesTheLeastTime) {
  const Executor exec("cpu");
  std::int64_t calls = 0;
  const Function count = [&](int step) { calls += step; };
  const std::vector<double> times = TimeEvaluator(exec, count, {.number = 5, .repeat = 3})(2);
  EXPECT_EQ(times.size(), 3U);
  EXPECT_THAT(times, Each(testing::Gt(0)));
  EXPECT_EQ(calls, 2 * (1 + (5 * 3)));

  calls = 0;
  const double each =
      TimeEvaluator(exec, count, {.number = 1, .min_time = std::chrono::milliseconds(20)})(1).at(0);
  EXPECT_GE(each * static_cast<double>(calls), 0.02);
  EXPECT_ERROR(invalid_argument, TimeEvaluator(exec, count, {.number = 0}), "0 calls");
}

}  // namespace
}  // namespace kiln::test
