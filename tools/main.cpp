// The `kiln` program: its options, and its exit status.
#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <exception>
#include <kiln/version.hpp>
#include <new>

#include "tools/commands.hpp"
#include "tools/files.hpp"
#if KILN_WITH_RPC
#include <kiln/server.hpp>
#endif

namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

constexpr const char* kBuildFooter = R"(Examples:
  kiln build sim.cpp -o sim.kiln
  kiln build sim.cpp --target x86-64 --target x86-64-v3 --specialize smooth:r=2 -o sim.kiln
  kiln build sim.cpp --emit native -o sim.so)";

constexpr const char* kRunFooter = R"(Arguments, by the names that `kiln inspect` shows:
  x=x.npy             a view, or any other parameter, from a NumPy file
  y=zeros:512,512     a view of zeros; y=zeros takes the range's end as its shape
  a=2  on=true        a scalar or Const
  g=0,-9.8            a Vec, or a Mat row by row
  state.v=v.npy       a member of a struct of views
Sum, Min and Max need no argument. They are printed, as is a returned value.
A graph's inputs and outputs go by name or position. With no --save or --print, all outputs are printed.

Examples:
  kiln run sim.cpp "axpy<float>" --range 1000 y=y.npy x=x.npy a=2 --save y=out.npy
  kiln run sim.kiln smooth --range 0:64,2:62 out=zeros:64,64 in=in.npy r=2 --print out
  kiln run graph.json --library lib.so --params params.bin data=x.npy --save 0=out.npy)";

// An option that may be repeated, and takes one value each time.
void add_list(CLI::App& command, const char* names, std::vector<std::string>& values,
              const char* value_name, const char* help) {
  // Bound directly, CLI11 would split a value such as "[1,2]" into several.
  command
      .add_option_function<std::string>(
          names, [&values](const std::string& value) { values.push_back(value); }, help)
      ->trigger_on_parse()
      ->type_name(value_name);
}

void add_compile_options(CLI::App& command, kiln::CompileOptions& options) {
  add_list(command, "-D,--define", options.defines, "NAME[=VALUE]", "Define a macro");
  add_list(command, "-I,--include-dir", options.include_dirs, "FOLDER", "Look for headers there");
  command.add_flag("--fast-math", options.fast_math, "Allow reordered and less exact arithmetic");
  command.add_flag_callback(
      "--no-bounds-checks", [&options] { options.bounds_checks = false; }, "Do not check indices");
  command.add_flag("--debug", options.debug, "Keep line tables for a debugger");
  command.add_option("--lanes", options.lanes, "Work items per CPU vector: 1, 4, 8, 16 or 32")
      ->type_name("N");
}

void add_inspect(CLI::App& app, std::string& file, kiln::CompileOptions& options) {
  CLI::App& command = *app.add_subcommand("inspect", "Show a file's kernels, targets and variants");
  command.add_option("FILE", file, "A module file, C++ source or LLVM IR")->required();
  add_compile_options(command, options);
  command.callback([&] { kiln::cli::inspect(file, options); });
}

void add_build(CLI::App& app, kiln::cli::BuildRequest& request) {
  CLI::App& command = *app.add_subcommand("build", "Make a module file that runs with no compiler");
  command.add_option("FILE", request.file, "C++ source or LLVM IR")->required();
  command.add_option("-o,--output", request.output, "The file to write")
      ->required()
      ->type_name("FILE");
  add_list(command, "--target", request.options.targets, "NAME",
           "host (default), x86-64, x86-64-v2, -v3, -v4, sm_90, gfx942 and the like, vulkan,\n"
           "wasm32 or portable; repeat for several");
  add_list(command, "--specialize", request.options.specializations, "KERNEL:NAME=VALUE,...",
           "Also make code for these Const values");
  command.add_option("--emit", request.emit, "module (default), or one target's native code alone")
      ->check(CLI::IsMember({"module", "native"}));
  command.add_option("--depfile", request.depfile, "List the headers read, for Make or Ninja")
      ->type_name("FILE");
  add_compile_options(command, request.options.compile);
  command.footer(kBuildFooter);
  command.callback([&] { kiln::cli::build(request); });
}

void add_run(CLI::App& app, kiln::cli::RunRequest& request) {
  CLI::App& command = *app.add_subcommand("run", "Run a kernel or a graph on NumPy files");
  command.add_option("FILE", request.file, "A module file, C++ source, LLVM IR, or a graph's JSON")
      ->required();
  command.add_option(
      "ARGUMENTS", request.arguments,
      "KERNEL, such as smooth or \"axpy<float>\", but for a graph; then NAME=VALUE for each input");
  add_list(command, "--library", request.libraries, "FILE",
           "A graph's operators: a library of TVM's, a module file or source");
  add_list(command, "--params", request.params, "FILE", "A graph's parameter blob");
  command
      .add_option("--max-bytes", request.max_bytes,
                  "The most storage for a graph, by default 4 GiB")
      ->transform(CLI::AsSizeValue(false));
  command.add_option("--device", request.device, "auto (default), or a name from `kiln devices`")
      ->type_name("NAME");
  command.add_option("--range", request.range, "The indices to visit: END or BEGIN:END per axis")
      ->type_name("AXIS,...");
  add_list(command, "--save", request.saves, "NAME=FILE",
           "Afterwards, write an argument or `return` as .npy");
  add_list(command, "--print", request.prints, "NAME", "Afterwards, print an argument");
  command.add_flag("--profile", request.profile, "Print the kernel's time and the memory used");
  command.add_option("--trace", request.trace, "Write a trace that Perfetto opens")
      ->type_name("FILE");
  add_compile_options(command, request.options);
  command.footer(kRunFooter);
  command.callback([&] {
    if (request.file.ends_with(".json") || !request.libraries.empty() || !request.params.empty() ||
        request.max_bytes != 0) {
      return kiln::cli::run_graph(request);
    }
    if (request.arguments.empty()) throw CLI::RequiredError("KERNEL");
    kiln::cli::run_kernel(request);
  });
}

#if KILN_WITH_RPC
void add_serve(CLI::App& app, kiln::ServerOptions& options) {
  CLI::App& command =
      *app.add_subcommand("serve", "Run other machines' kernels on this one's devices");
  command.option_defaults()->always_capture_default();
  command.add_option("--host", options.host,
                     "Where to listen; off loopback, that needs a secret key");
  command.add_option("--port", options.port, "0 takes any free one");
  command
      .add_option("--key-file", options.key_file,
                  "The secret key; by default KILN_RPC_KEY_FILE or KILN_RPC_KEY")
      ->type_name("FILE");
  command.add_option("--proxy", options.proxy, "Dial TVM's proxy: HOST:PORT or ws://HOST:PORT/ws");
  command.add_option("--tracker", options.tracker, "Take clients from TVM's tracker")
      ->type_name("HOST:PORT");
  command.add_option("--key", options.key, "This server's name at the proxy or tracker")
      ->type_name("NAME");
  command.add_option("--advertised-host", options.advertised_host,
                     "The host that the tracker gives its clients");
  command.add_flag("--trusted-network", options.trusted_network,
                   "Allow a proxy or tracker off loopback");
  command.add_option("--max-sessions", options.max_sessions, "More clients wait for their turn");
  const auto add_seconds = [&](const char* name, std::chrono::duration<double>& time,
                               const char* help) {
    command
        .add_option_function<double>(
            name, [&time](double seconds) { time = std::chrono::duration<double>(seconds); }, help)
        ->type_name("SECONDS");
  };
  add_seconds("--time-limit", options.time_limit, "The longest session; by default, none");
  add_seconds("--handshake-limit", options.handshake_limit,
              "For a client's key, and again for its first frame; by default 10");
  command.footer("Clients can run any code on this machine, as this user.");
  options.log = [](std::string_view line) {
    std::fprintf(stderr, "kiln serve: %.*s\n", static_cast<int>(line.size()), line.data());
  };
  command.callback([&] { kiln::serve(options); });
}
#endif

}  // namespace

int main(int argc, char** argv) {
  // As errors, these leave no temporary file behind.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);

  CLI::App app("Builds and runs simulation kernels.", "kiln");
  app.set_version_flag("--version", std::string("kiln ") + kiln::version());
  app.require_subcommand(0, 1);
  app.footer("`kiln SUBCOMMAND --help` describes each.");
  app.add_subcommand("devices", "List this machine's devices, and why a back end has none")
      ->callback(kiln::cli::devices);
  std::string inspected;
  kiln::CompileOptions inspect_options;
  add_inspect(app, inspected, inspect_options);
  kiln::cli::BuildRequest build_request;
  add_build(app, build_request);
  kiln::cli::RunRequest run_request;
  add_run(app, run_request);
#if KILN_WITH_RPC
  kiln::ServerOptions server_options;
  add_serve(app, server_options);
#endif

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      std::fputs(app.help().c_str(), stderr);
      return kBadUsage;
    }
    kiln::cli::flush_output();
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  } catch (const std::bad_alloc&) {
    std::fputs("kiln: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln: %s\n", error.what());
  }
  return kFailed;
}
