#!/bin/bash
# Splits a run among four GPUs. The arguments are those of "profile run":
#
#   sbatch profile.sbatch --matrix matrices/ --out run1
#
# If the hour does not suffice, submit the same line again: it measures what is missing.
# For four jobs that queue by themselves, add --ntasks=1 --array=1-4 before the file's name.

#SBATCH --job-name=profile
#SBATCH --ntasks=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=2
#SBATCH --time=1:00:00

# Load the site's CUDA module here, if "profile doctor" finds no NVRTC on the nodes.

# Keep --time-limit a little under --time. Since Slurm 22.05, srun does not inherit --cpus-per-task.
exec srun --cpus-per-task="$SLURM_CPUS_PER_TASK" profile run --resume --time-limit 58m "$@"
