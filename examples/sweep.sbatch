#!/usr/bin/env bash
# Runs one shard of a sweep in each task of a Slurm job array, into FOLDER/shard-I.
#
#   job=$(sbatch --parsable --array=1-8 sweep.sbatch FOLDER SCENE [sweep options])
#   sbatch --dependency="afterany:$job" --wrap 'collision-lab report FOLDER/shard-* -o FOLDER/all'
#
# A task that is killed or requeued resumes, and so does the same sbatch command given again.
# To give only some tasks again, such as --array=3,5, set SHARDS to the full count.
#SBATCH --job-name=collision-lab
#SBATCH --array=1-4
#SBATCH --cpus-per-task=2
# Another job on the node would disturb the times.
#SBATCH --exclusive
#SBATCH --requeue
set -euo pipefail

folder=${1:?usage: sbatch sweep.sbatch FOLDER SCENE [sweep options]}
shift
shard=${SLURM_ARRAY_TASK_ID:?submit this script with sbatch --array=1-N}
# An exclusive job sees every core of its node. Unlike --threads, this sets only the default, so a
# sweep may still vary `threads`.
if [ -n "${SLURM_CPUS_PER_TASK:-}" ]; then
  export RAYON_NUM_THREADS=$SLURM_CPUS_PER_TASK
fi
exec "${COLLISION_LAB:-collision-lab}" sweep "$@" \
  --shard "$shard/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" -o "$folder/shard-$shard"
