import { Arg, Args, Ctx, FieldResolver, ID, Int, Query, Resolver, Root } from 'type-graphql';
import { Judgement } from '../../graph/gate/Judgement';
import { listEdgeChanges, listResourceChanges } from '../../graph/runs/listChanges';
import { listProblems } from '../../graph/runs/listProblems';
import {
  countPendingAnalyses,
  findRun,
  type List,
  listRuns,
  type Run as Report,
} from '../../graph/runs/runs';
import { loadSources } from '../../graph/runs/sources';
import { parseRunId } from '../../model/parseRunId';
import { ChangeArgs, ProblemArgs, RunsArgs } from '../args/runArgs';
import type { Context } from '../Context';
import { ProblemConnection } from '../types/Problem';
import { Run, RunConnection } from '../types/Run';
import { EdgeChangeConnection, ResourceChangeConnection } from '../types/RunChange';
import { Source } from '../types/Source';
import { Verdict } from '../types/Verdict';

type Page = Promise<List<unknown>>;

/** The reports of uploads. */
@Resolver(() => Run)
export class RunResolver {
  @Query(() => Run, { nullable: true, description: "One upload's report. Null if there is none." })
  run(
    @Ctx() { graph }: Context,
    @Arg('id', () => ID, { description: "The run's id." }) id: string,
  ): Promise<Report | null> {
    return findRun(graph, parseRunId(id));
  }

  @Query(() => RunConnection, { description: 'The reports of uploads, newest first.' })
  runs(@Ctx() { graph }: Context, @Args() args: RunsArgs): Page {
    return listRuns(graph, args);
  }

  @FieldResolver(() => Source, { description: 'Who uploaded.' })
  async source(@Ctx() { graph }: Context, @Root() run: Report): Promise<unknown> {
    return (await loadSources(graph, [run.sourceId]))[0];
  }

  @FieldResolver(() => Int, {
    description:
      'How many tables have SQL that it calls for analysing and whose lineage is not in the graph yet.',
  })
  pendingAnalyses(@Ctx() { graph }: Context, @Root() run: Report): Promise<number> {
    return countPendingAnalyses(graph, run.id);
  }

  @FieldResolver(() => ProblemConnection, { description: 'Its errors and warnings.' })
  problems(@Ctx() { graph }: Context, @Root() run: Report, @Args() args: ProblemArgs): Page {
    return listProblems(graph, run.id, args);
  }

  @FieldResolver(() => ResourceChangeConnection, {
    description: 'The resources that it added, changed and removed, or as a dry run would.',
  })
  resourceChanges(@Ctx() { graph }: Context, @Root() run: Report, @Args() args: ChangeArgs): Page {
    return listResourceChanges(graph, run.id, args);
  }

  @FieldResolver(() => EdgeChangeConnection, {
    description: 'The edges that it added, changed and removed, or as a dry run would.',
  })
  edgeChanges(@Ctx() { graph }: Context, @Root() run: Report, @Args() args: ChangeArgs): Page {
    return listEdgeChanges(graph, run.id, args);
  }

  @FieldResolver(() => Verdict, {
    description: "The gate's judgement of a finished dry run. For any other run it is an error.",
  })
  verdict(
    @Ctx() { graph }: Context,
    @Root() run: Report,
    @Arg('eql', () => String, {
      nullable: true,
      description: 'What must not break. Left out, anything affected fails the gate.',
    })
    eql?: string,
  ): Promise<Judgement> {
    return Judgement.of(graph, run, eql);
  }
}
