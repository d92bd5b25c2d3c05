#!/bin/bash
# usage: sbatch amd.sbatch PROGRAM [ARGUMENT...]
# For nodes of four MI250X, as on Frontier and LUMI. Each card is two GPUs, and each of those gets a rank.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=7
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120

# With Cray MPICH, export MPICH_GPU_SUPPORT_ENABLED=1 before sbatch if the program is linked with its library for GPUs.
# kshard-doctor says which transport that gives.
#
# Each rank sees all GPUs of its node, and kshard gives the n-th rank the n-th. That need not be the one nearest to its
# cores: bind those with the site's --cpu-bind list. The MPI plugin is the site's default; Open MPI needs --mpi=pmix.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit "$@"
