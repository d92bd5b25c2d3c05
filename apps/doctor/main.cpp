// kshard-doctor: says what a build and a job are, and checks each part of the library on them.

#include "doctor/checks.hpp"
#include "doctor/survey.hpp"

namespace kshard::doctor {
namespace {

std::vector<Check> checks_of_parts([[maybe_unused]] const Setup& setup) {
  const auto absent = [] { return "not available: this kshard was built without that part"; };
  std::vector<Check> checks{{"particles", absent}, {"products", absent}, {"solvers", absent}, {"FFT", absent}};
#if KSHARD_ENABLE_PARTICLES
  checks[0].run = [&] { return check_particles(setup); };
#endif
#if KSHARD_ENABLE_LINALG
  checks[1].run = [&] { return check_products(setup); };
  checks[2].run = [&] { return check_solvers(setup); };
#endif
#if KSHARD_ENABLE_FFT
  checks[3].run = [&] { return check_transforms(setup); };
#endif
  return checks;
}

int examine(Index mebibytes, const std::string& folder) {
  if (mebibytes > 65536) throw Error("--mebibytes is at most 65536");
  print_build();
  const Setup setup{Mesh::xy(MPI_COMM_WORLD), mebibytes, folder};
  app::say("\n");
  print_ranks(setup.mesh);
  app::say("\n");

  int passed = 0;
  int failed = 0;
  for (const std::vector<Check>& checks : {array_checks(setup), checks_of_parts(setup)}) {
    for (const Check& check : checks) {
      app::say("{:<25}", check.name);  // first, so that a crash shows where it was
      try {
        const std::string finding = check.run();
        const bool is_skipped = finding.rfind("not available", 0) == 0;
        app::say("{:<8}{}\n", is_skipped ? "" : "passed", finding);
        passed += is_skipped ? 0 : 1;
      } catch (const Error& error) {
        app::say("FAILED  {}\n", error.what());
        ++failed;
      }
    }
  }
  if (failed == 0) app::say("\nAll {} checks passed.\n", passed);
  if (failed > 0) app::say("\n{} of {} checks FAILED.\n", failed, failed + passed);
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace kshard::doctor

int main(int argc, char** argv) {
  kshard::Index mebibytes = kshard::doctor::on_host ? 32 : 256;
  std::optional<std::string> folder;
  kshard::app::CommandLine line("kshard-doctor", "Describes this build and job, and checks every part of kshard.");
  line.add("--mebibytes", mebibytes, 1, "The size, on each rank, of the arrays that speeds are measured on");
  line.add("--folder", folder, "PATH", "Where to try files; by default the current folder");
  return kshard::app::run_program(argc, argv, line,
                                  [&] { return kshard::doctor::examine(mebibytes, folder.value_or(".")); });
}
