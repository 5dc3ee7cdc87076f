// Which rank of an MPI job a process is, by the variables that launchers set, and the files of a rank's own.

import { join, parse } from "node:path";
import { isStream, Output } from "../../os/node/output.ts";
import type { Environment } from "../../platform/options.ts";

/** Open MPI, MPICH and its kin, and Slurm. The first two may run inside a Slurm step, whose numbers they inherit. */
const LAUNCHERS = [
  { rank: "OMPI_COMM_WORLD_RANK", size: "OMPI_COMM_WORLD_SIZE" },
  { rank: "PMI_RANK", size: "PMI_SIZE" },
  { rank: "PMIX_RANK", size: "SLURM_STEP_NUM_TASKS" },
  { rank: "SLURM_PROCID", size: "SLURM_STEP_NUM_TASKS" },
] as const;

/** Undefined outside a job, and in a job of one process. */
export function mpiRank(environment: Environment): number | undefined {
  const launcher = LAUNCHERS.find(({ rank }) => /^\d+$/.test(environment[rank] ?? ""));
  if (!launcher || environment[launcher.size] === "1") return undefined;
  // Slurm calls a batch script task 0, though it is alone, and no step.
  const isBatchScript = launcher.rank === "SLURM_PROCID" && environment.SLURM_JOB_ID && !environment[launcher.size];
  return isBatchScript ? undefined : Number(environment[launcher.rank]);
}

/** Ranks are given the same path, so rank 3 writes `out.rank3.json` for `out.json`. A pipe or a device is shared. */
export function pathForRank(path: string, environment: Environment): string {
  const rank = mpiRank(environment);
  if (rank === undefined || isStream(path)) return path;
  const { dir, name, ext } = parse(path);
  return join(dir, `${name}.rank${rank}${ext}`);
}

/** An entry is undefined if the user named no file. */
export function openForRank(paths: readonly (string | undefined)[], environment: Environment): (Output | undefined)[] {
  return Output.openAll(paths.map((path) => path && pathForRank(path, environment)));
}
