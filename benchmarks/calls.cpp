#include "benchmarks/calls.hpp"

#include <fmt/core.h>

#include <functional>
#include <kiln/kiln.hpp>

#include "benchmarks/duels.hpp"

namespace kiln::bench {
namespace {

// So that the compiler cannot see what is called.
template <class T>
const T& opaque(const T& object) {
  const T* volatile pointer = &object;
  return *pointer;
}

Duel packed_call(int calls, int runs) {
  const auto add = [](std::int64_t a, std::int64_t b) { return a + b; };
  const Function packed = add;
  const std::function<std::int64_t(std::int64_t, std::int64_t)> plain = add;
  const auto sum_with = [calls](const auto& function) {
    std::int64_t total = 0;
    for (int i = 0; i < calls; ++i) total += function(i, 1);
    require(total == std::int64_t{calls} * (calls + 1) / 2, "packed_call");
  };
  const auto [own, peer] = time_both(
      runs,
      [&] { sum_with([&f = opaque(packed)](int a, int b) { return f(a, b).as<std::int64_t>(); }); },
      [&] { sum_with(opaque(plain)); });
  return {"packed_call", "std::function", own / calls, peer / calls, 3};
}

// Each node adds 1 to the same few floats, or with `apart` to floats of its own.
std::string chain(int nodes, int items, bool apart) {
  std::array<std::string, 5> lists;
  for (int node = 0; node < nodes; ++node) {
    const std::array<std::string, 5> parts{
        fmt::format(
            R"({{"op": "tvm_op", "name": "n{}", "inputs": [], "attrs": {{"func_name": "bump"}}}})",
            node),
        std::to_string(node + 1), R"("float32")", fmt::format("[{}]", items),
        std::to_string(apart ? node : 0)};
    for (std::size_t i = 0; i < lists.size(); ++i) lists[i] += (node == 0 ? "" : ", ") + parts[i];
  }
  return fmt::format(
      R"({{"nodes": [{}], "node_row_ptr": [0, {}], "arg_nodes": [], "heads": [[{}, 0]], "attrs": {{
      "dltype": ["list_str", [{}]], "shape": ["list_shape", [{}]], "storage_id": ["list_int", [{}]]}}}})",
      lists[0], lists[1], nodes - 1, lists[2], lists[3], lists[4]);
}

Duel graph_node(const Executor& executor, const Module& module, int nodes, int runs) {
  constexpr int kItems = 16;
  const Graph graph(executor, chain(nodes, kItems, false), module);
  const Kernel bump = module.kernel("bump");
  const Tensor y = executor.zeros<float>({kItems});
  const auto [own, peer] = time_both(
      runs,
      [&] {
        graph.run();
        executor.wait();
      },
      [&] {
        for (int node = 0; node < nodes; ++node) bump.launch({kItems}, y);
        executor.wait();
      });
  const std::vector<float> expected(kItems, static_cast<float>(nodes * (runs + 1)));
  require(graph.get_output(0).to_vector<float>() == expected && y.to_vector<float>() == expected,
          "graph_node");
  return {"graph_node", "a bare launch", own / nodes, peer / nodes, 1};
}

Duel graph_load(const Executor& executor, const Module& module, int nodes, int runs) {
  const auto loading = [&](int count) {
    return [&, json = chain(count, 1, true)] {
      require(Graph(executor, json, module).outputs().size() == 1, "graph_load");
    };
  };
  const auto [large, small] = time_both(runs, loading(10 * nodes), loading(nodes));
  return {"graph_load", "a tenth of the nodes", large / (10 * nodes), small / nodes, 2};
}

}  // namespace

void measure_calls(const Options& options, std::ostream& out) {
  const int nodes = options.quick ? 10 : 1000;
  const int runs = options.quick ? 3 : 21;
  const Executor executor(options.device);
  const Module module = open_module(executor, KernelFile::arrays, options.settings.front());
  const std::array figures{packed_call(1000 * nodes, runs),
                           graph_node(executor, module, nodes, runs),
                           graph_load(executor, module, nodes, runs)};
  print_duels(figures, options.json, out);
}

}  // namespace kiln::bench
