import { Args, Ctx, Mutation, Query, Resolver } from 'type-graphql';
import type { Run as Report } from '../../graph/runs/runs';
import { abortRun } from '../../ingest/runs/abortRun';
import { addToRun } from '../../ingest/runs/addToRun';
import { compareScopes } from '../../ingest/runs/compareScopes';
import { finishRun } from '../../ingest/runs/finishRun';
import { openRun } from '../../ingest/runs/openRun';
import { uploadRecords } from '../../ingest/runs/uploadRecords';
import { parseRunId } from '../../model/parseRunId';
import { Needs } from '../access/Needs';
import { toContinueRun, toOpenRun } from '../access/uploadRules';
import { reportOf } from '../reportOf';
import * as args from '../args/runArgs';
import type { Context } from '../Context';
import { Run } from '../types/Run';
import { ScopeOverlap } from '../types/ScopeOverlap';

@Resolver()
export class UploadResolver {
  @Query(() => [ScopeOverlap], {
    description: 'Tells an uploader which scope holds its tables. Scopes with none are left out.',
  })
  scopeOverlaps(
    @Ctx() { graph }: Context,
    @Args() comparison: args.ScopeOverlapArgs,
  ): Promise<ScopeOverlap[]> {
    return compareScopes(graph.primary, comparison);
  }

  @Needs(toOpenRun)
  @Mutation(() => Run, { description: 'Uploads observations as one run.' })
  async uploadObservations(
    @Ctx() context: Context,
    @Args() { observations, ...options }: args.UploadArgs,
  ): Promise<Report> {
    const records = observations.map((value) => ({ value }));
    return reportOf(context, await uploadRecords(context.ingest, options, records));
  }

  @Needs(toOpenRun)
  @Mutation(() => Run, { description: 'Records who used what, and when, as one run.' })
  async recordUsage(
    @Ctx() context: Context,
    @Args() { usage, ...options }: args.RecordUsageArgs,
  ): Promise<Report> {
    const records = usage.map((use) => ({ value: { ...use, at: use.at.toISOString() } }));
    return reportOf(context, await uploadRecords(context.ingest, options, records));
  }

  @Needs(toOpenRun)
  @Mutation(() => Run, {
    description: 'Starts a run to be fed with `addToRun`. It fails after an hour without a batch.',
  })
  async openRun(@Ctx() context: Context, @Args() opening: args.OpenRunArgs): Promise<Report> {
    return reportOf(context, await openRun(context.ingest, { ...opening, fedByClient: true }));
  }

  @Needs(toContinueRun)
  @Mutation(() => Run, { description: 'Adds a batch to an open run. Nothing shows yet.' })
  async addToRun(
    @Ctx() context: Context,
    @Args() { id, records }: args.AddToRunArgs,
  ): Promise<Report> {
    const incoming = records.map((value) => ({ value }));
    await addToRun(context.ingest, parseRunId(id), incoming);
    return reportOf(context, parseRunId(id));
  }

  @Needs(toContinueRun)
  @Mutation(() => Run, { description: 'Lands all the batches of an open run together.' })
  async finishRun(
    @Ctx() context: Context,
    @Args() { id, ...ending }: args.FinishRunArgs,
  ): Promise<Report> {
    await finishRun(context.ingest, parseRunId(id), ending);
    return reportOf(context, parseRunId(id));
  }

  @Needs(toContinueRun)
  @Mutation(() => Run, { description: 'Ends an open run as FAILED, and discards its batches.' })
  async abortRun(
    @Ctx() context: Context,
    @Args() { id, reason }: args.AbortRunArgs,
  ): Promise<Report> {
    await abortRun(context.ingest, parseRunId(id), reason);
    return reportOf(context, parseRunId(id));
  }
}
