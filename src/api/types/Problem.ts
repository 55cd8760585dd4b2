import { InputType, Int } from 'type-graphql';
import { Optional, Required, Type } from '../decorators';
import { Connection } from './Connection';
import { Severity } from './enums';

@Type('Something wrong with a record, an upload or a statement.')
export class Problem {
  @Required(() => Severity, 'Whether it was skipped for this.')
  severity!: string;

  @Required(() => String, 'The kind of problem, for programs, such as `UNKNOWN_TYPE`.')
  code!: string;

  @Required(() => String, 'The cause, and often the remedy.')
  message!: string;

  @Optional(() => Int, "The record's position in the upload, from 0.")
  index?: number;

  @Optional(() => String, 'The file that it is in, as the user named it, where the uploader says.')
  file?: string;

  @Optional(() => Int, 'The line that it is on, from 1, where the input has lines.')
  line?: number;

  @Optional(() => String, 'The URI that it concerns, where that is readable.')
  uri?: string;
}

@Type('A page of problems, in the order of the upload.')
export class ProblemConnection extends Connection {
  @Required(() => [Problem], 'The problems on this page.')
  nodes!: Problem[];
}

@InputType({ description: "Something that an uploader wants in its run's report." })
export class WarningInput {
  @Required(() => String, 'The kind of warning, for programs.')
  code!: string;

  @Required(() => String, 'The cause and the remedy.')
  message!: string;

  @Optional(() => String, 'The file that it is in, as the user named it.')
  file?: string;

  @Optional(() => Int, 'The line of that file, from 1.')
  line?: number;

  @Optional(() => String, 'The URI that it concerns.')
  uri?: string;
}
