import { Arg, Args, Ctx, FieldResolver, ID, Int, Query, Resolver, Root } from 'type-graphql';
import { Judgement } from '../../graph/gate/Judgement';
import type { Lazy } from '../../graph/paging';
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
import { parseRunId } from '../../model/parse';
import { ChangeArgs, ProblemArgs, RunsArgs } from '../args/runArgs';
import type { Context } from '../Context';
import { Optional, Required, Type } from '../decorators';
import { Connection } from '../types/Connection';
import { Change, EdgeKind } from '../types/enums';
import { ProblemConnection } from '../types/Problem';
import { Resource } from '../types/Resource';
import { Run, RunConnection } from '../types/Run';
import { Source } from '../types/Source';
import { Verdict } from '../types/Verdict';

@Type("A resource that a run added to, changed in or removed from its source's claims.")
class ResourceChange {
  @Required(() => Change, 'What the run did.')
  change!: string;

  @Required(() => String, "The resource's URI.")
  uri!: Lazy<string>;

  @Optional(() => Resource, 'The resource as last known. Null if only a dry run has named it.')
  resource!: Lazy<Resource | null>;

  @Required(() => [String], 'If it was changed, the properties that differ.')
  changedProperties!: string[];

  @Optional(() => String, 'If it was changed or removed, the type that the source gave it before.')
  previousType?: string;

  @Optional(() => String, 'If it was changed, the type that the source gives it afterwards.')
  type?: string;

  @Optional(() => String, 'If it was changed or removed, its `native_data_type` before.')
  previousDataType?: string;

  @Optional(() => String, 'If it was changed, its `native_data_type` afterwards.')
  dataType?: string;
}

@Type("An edge that a run added to, changed in or removed from its source's claims.")
class EdgeChange {
  @Required(() => Change, 'What the run did. A changed edge has another role, clause or declarer.')
  change!: string;

  @Required(() => EdgeKind, 'The kind of edge.')
  kind!: string;

  @Required(() => String, 'The URI of the upstream resource, the definer or the member.')
  from!: Lazy<string>;

  @Required(() => String, 'The URI of the downstream resource, the defined one or the group.')
  to!: Lazy<string>;
}

@Type("A page of a run's changes to resources.")
class ResourceChangeConnection extends Connection {
  @Required(() => [ResourceChange], 'The changes on this page.')
  nodes!: ResourceChange[];
}

@Type("A page of a run's changes to edges.")
class EdgeChangeConnection extends Connection {
  @Required(() => [EdgeChange], 'The changes on this page.')
  nodes!: EdgeChange[];
}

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
