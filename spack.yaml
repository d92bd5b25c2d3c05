# `spack -e . install` builds this checkout. For GPUs, change the spec to `kshard +cuda cuda_arch=90`, or to
# `kshard +rocm amdgpu_target=gfx90a`.
spack:
  specs:
  - kshard
  repos:
  - cmake/spack_repo/kshard
  develop:
    kshard:
      spec: kshard@=develop
      path: .
  concretizer:
    unify: true
  view: true
