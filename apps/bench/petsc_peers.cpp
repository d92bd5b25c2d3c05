#include "bench/peers.hpp"

#include <petscdmda.h>

#include <algorithm>
#include <memory>

namespace kshard::bench {
namespace {

/// Keeps PETSc running while any of its objects lives. Its errors abort the job.
struct PetscScope {
  PetscScope() {
    PetscInitializeNoArguments();
    PetscPopSignalHandler();
    PetscPushErrorHandler(PetscMPIAbortErrorHandler, nullptr);
  }
  PetscScope(const PetscScope&) = delete;
  PetscScope& operator=(const PetscScope&) = delete;
  ~PetscScope() { PetscFinalize(); }

  static std::shared_ptr<PetscScope> share() {
    static std::weak_ptr<PetscScope> running;
    std::shared_ptr<PetscScope> scope = running.expired() ? std::make_shared<PetscScope>() : running.lock();
    running = scope;
    return scope;
  }
};

class DmdaHalo {
 public:
  DmdaHalo(const HaloProblem& problem, bool in_place) {
    // PETSc's first axis is the fastest, in memory and among the ranks.
    DMDACreate3d(MPI_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DMDA_STENCIL_BOX,
                 problem.n, problem.n, problem.n, 1, problem.grid[1], problem.grid[0], 1, problem.width, nullptr,
                 nullptr, nullptr, &grid_);
    DMSetUp(grid_);
    DMCreateLocalVector(grid_, &local_);
    VecPlaceArray(local_, problem.shard);
    if (in_place) return;
    DMCreateGlobalVector(grid_, &global_);
    // DMLocalToGlobal would do this, but refuses some periodic grids.
    DMDALocalInfo box;
    DMDAGetLocalInfo(grid_, &box);
    double*** owned = nullptr;
    double*** ghosted = nullptr;
    DMDAVecGetArray(grid_, global_, static_cast<void*>(&owned));
    DMDAVecGetArray(grid_, local_, static_cast<void*>(&ghosted));
    for (PetscInt z = box.zs; z < box.zs + box.zm; ++z) {
      for (PetscInt y = box.ys; y < box.ys + box.ym; ++y) std::copy_n(ghosted[z][y], box.xm, owned[z][y]);
    }
    DMDAVecRestoreArray(grid_, local_, static_cast<void*>(&ghosted));
    DMDAVecRestoreArray(grid_, global_, static_cast<void*>(&owned));
  }

  DmdaHalo(const DmdaHalo&) = delete;
  DmdaHalo& operator=(const DmdaHalo&) = delete;

  ~DmdaHalo() {
    VecResetArray(local_);
    VecDestroy(&local_);
    VecDestroy(&global_);
    DMDestroy(&grid_);
  }

  void run() const {
    if (global_ != nullptr) {
      DMGlobalToLocal(grid_, global_, INSERT_VALUES, local_);
    } else {
      DMLocalToLocalBegin(grid_, local_, INSERT_VALUES, local_);
      DMLocalToLocalEnd(grid_, local_, INSERT_VALUES, local_);
    }
  }

 private:
  std::shared_ptr<PetscScope> scope_ = PetscScope::share();
  DM grid_ = nullptr;
  Vec local_ = nullptr;
  Vec global_ = nullptr;
};

}  // namespace

Work petsc_halo(const HaloProblem& problem, bool in_place) {
  return [halo = std::make_shared<DmdaHalo>(problem, in_place)] { halo->run(); };
}

}  // namespace kshard::bench
